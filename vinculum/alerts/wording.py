"""An alert in words, for people."""

import re
from urllib.parse import quote

from vinculum.archive.alerting import Alert
from vinculum.output.table import printable

_LINE_CHARACTERS = 1_000
# The starts of "@channel", "<!here>" and "<at>".
_MENTION_MARK = re.compile("[@<]")
_WEB_ADDRESS = re.compile("(?i)https?://")


def subject_of(alert: Alert) -> str:
    """With none of the story's words, since chat services do not escape a title."""
    title = printable(alert.entity["title"], 120)
    return f"Retracted: {title}" if alert.kind == "retraction" else f"In the news: {title}"


def body_of(alert: Alert) -> str:
    story, via = alert.story, alert.via_title or alert.via
    details = [f"{name}: {value}" for name, value in alert.entity.items() if name not in ("id", "title")]
    lines = [
        "This story no longer names it. It had said:" if alert.kind == "retraction" else "",
        story.title,
        "" if alert.sentence == story.title else f"“{alert.sentence}”",
        " · ".join(filter(None, [story.source, story.published])),
        _link(story.url or ""),
        f"Copies that still name it: {alert.copies}" if alert.copies else "",
        " · ".join([*([f"via {via}"] if via else []), f"{alert.confidence:.0%} confident", *details]),
        f"Alert {alert.id}" + (f", which retracts {alert.retracts}" if alert.retracts else ""),
    ]
    return "\n".join(printable(line, _LINE_CHARACTERS) for line in lines if line)


def mentioning_nobody(text: str) -> str:
    """It reads the same, but a zero-width space keeps a chat service from seeing a mention."""
    return _MENTION_MARK.sub("\\g<0>\u200b", text)


def _link(url: str) -> str:
    """With the marks of a mention escaped, so that `mentioning_nobody` leaves it working."""
    return quote(url, safe="%/:?&=#+,;~!$'") if _WEB_ADDRESS.match(url) else ""
