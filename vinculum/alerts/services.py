"""Slack, Teams, e-mail and the other services that Apprise reaches."""

import logging

from apprise import Apprise, AppriseAsset, NotifyFormat
from apprise.plugins.email import NotifyEmail

from vinculum.alerts.answers import overhearing, retry_after
from vinculum.alerts.receivers import DeliveryError
from vinculum.alerts.wording import body_of, mentioning_nobody, subject_of
from vinculum.archive.alerting import Alert
from vinculum.output.table import printable

# Its messages quote addresses, tokens included.
logging.getLogger("apprise").propagate = False


class Service:
    def __init__(self, address: str) -> None:
        asset = AppriseAsset(app_id="Vinculum", app_desc="Vinculum", image_url_mask="", async_mode=False)
        self._apprise = Apprise(asset=asset)
        if not self._apprise.add(address) or len(self._apprise) != 1:
            raise ValueError("not the address of one service")
        self._service = self._apprise[0]
        self.name = str(self._service.service_name)

    def deliver(self, alert: Alert) -> None:
        subject, body = subject_of(alert), body_of(alert)
        if isinstance(self._service, NotifyEmail):
            subject += f" — {printable(alert.story.title, 120)}"
            self._service.headers["X-Vinculum-Alert"] = alert.id
        else:
            subject, body = mentioning_nobody(subject), mentioning_nobody(body)
        with overhearing() as answers:
            # Given as text, it is escaped for a service that reads HTML or Markdown.
            if self._apprise.notify(body, subject, body_format=NotifyFormat.TEXT, interpret_escapes=False):
                return
        if refusals := [answer for answer in answers if not answer.ok]:
            raise DeliveryError(f"HTTP {refusals[-1].status_code}", retry_after=max(map(retry_after, refusals)))
        raise DeliveryError("it was not reached, or refused the message; `apprise -vv -b test ADDRESS` says why")
