"""A wiki that a test edits. It keeps the pages, logs, recent changes and events that Wikimedia's would."""

import itertools
import re
import time
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

DAY = 24 * 3600
EDITOR = "Quillfeather77"
COMMENT = "an edit summary"
NAMESPACES = {"Draft": 118, "User": 2, "Talk": 1}
_REDIRECT = re.compile(r"#REDIRECT \[\[([^\]#]+)")


def iso(moment, timespec="seconds"):
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec=timespec).replace("+00:00", "Z")


def namespace_of(title):
    return NAMESPACES.get(title.partition(":")[0], 0)


@dataclass(frozen=True)
class Page:
    id: int
    title: str
    text: str | None
    revision: int
    edited: float
    props: dict = field(default_factory=dict)

    @property
    def target(self):
        return (found := _REDIRECT.match(self.text or "")) and found[1]


class Wiki:
    def __init__(self):
        self.pages, self.logs, self.recent, self.events = {}, [], [], []
        # How far the wiki's clock is ahead of the machine's, and whether changes still reach the stream.
        self.ahead, self.loses_events = 0, False
        self._numbers = itertools.count(1000)

    def now(self):
        return time.time() + self.ahead

    def hold(self, title, text, qid=None):
        """A page that has been there for years."""
        props = {"wikibase_item": qid} if qid else {}
        self.pages[title] = Page(next(self._numbers), title, text, next(self._numbers), self.now() - 999 * DAY, props)

    def create(self, title, text, qid=None, logged=True):
        self.hold(title, text, qid)
        page = self._revise(title)
        if logged:
            self._log("create", page)
        self._announce("create", page)

    def edit(self, title, text):
        before, page = self.pages[title], self._revise(title, text=text)
        tag = None
        if before.target != page.target:
            tag = (
                "mw-removed-redirect"
                if not page.target
                else "mw-changed-redirect-target"
                if before.target
                else "mw-new-redirect"
            )
        self.recent.append({"type": "edit", "ns": namespace_of(title), "title": title, "at": self.now(), "tag": tag})
        self._announce("edit", page, {"revision": {"rev_id": before.revision, "rev_size": len(before.text or "")}})

    def set_props(self, title, **props):
        """As when Wikidata gains an item: there is no revision, and no event."""
        self.pages[title] = replace(self.pages[title], props=props)

    def move(self, old, new, redirect=True):
        self._log("move", self.pages[old], target_ns=namespace_of(new), target_title=new)
        if new in self.pages:
            self.delete(new)
        self.pages[new] = self.pages.pop(old)
        page = self._revise(new, title=new)
        before, after = _describe(replace(page, title=old)), _describe(page)
        self._announce("move", page, {"page": {name: value for name, value in before.items() if after[name] != value}})
        if redirect:
            self.create(old, f"#REDIRECT [[{new}]]\n{{{{R from move}}}}", page.props.get("wikibase_item"), logged=False)

    def delete(self, title):
        self._log("delete", page := self.pages.pop(title))
        self._announce("delete", page)
        return page

    def restore(self, page):
        self.pages[page.title] = page
        self._log("delete", page)
        self._announce("undelete", page)

    def _revise(self, key, **changes):
        self.pages[key] = replace(self.pages[key], revision=next(self._numbers), edited=self.now(), **changes)
        return self.pages[key]

    def _log(self, kind, page, **params):
        entry = {"type": kind, "ns": namespace_of(page.title), "title": page.title, "logpage": page.id}
        self.logs.append(entry | {"params": params or [], "at": self.now()})

    def _announce(self, kind, page, prior=None):
        if not self.loses_events:
            self.events.append((self.now(), event(kind, page, self.now(), prior)))


def _describe(page):
    described = {"page_id": page.id, "page_title": page.title.replace(" ", "_"), "is_redirect": bool(page.target)}
    return described | {"namespace_id": namespace_of(page.title)}


def event(kind, page, moment, prior=None, wiki="enwiki", domain="en.wikipedia.org"):
    editor = {"user_text": EDITOR, "user_id": 77, "groups": ["*", "user"]}
    revision = {"rev_id": page.revision, "rev_size": len(page.text or ""), "editor": editor, "comment": COMMENT}
    return {
        "page_change_kind": kind,
        "dt": iso(moment),
        "wiki_id": wiki,
        "page": _describe(page),
        "performer": editor,
        "revision": revision,
        **({"prior_state": prior} if prior else {}),
        "a_field_of_next_year": [1],
        "meta": {"domain": domain, "dt": iso(moment, "milliseconds"), "stream": "mediawiki.page_change.v1"},
    }
