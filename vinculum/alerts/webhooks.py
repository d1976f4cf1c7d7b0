"""A JSON POST, signed as the Standard Webhooks specification says."""

import base64
import logging
import os
import secrets
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile

import msgspec
import requests
import standardwebhooks

from vinculum.alerts.answers import retry_after
from vinculum.alerts.receivers import DeliveryError
from vinculum.archive.alerting import Alert
from vinculum.archive.archive import data_folder
from vinculum.errors import VinculumError
from vinculum.feeds.addresses import web_url
from vinculum.release import RELEASE

SECRET_VARIABLE = "VINCULUM_WEBHOOK_SECRET"
TIMEOUT_SECONDS = 15
# The specification's least.
_SECRET_BYTES = 24
# These refuse the alert itself, or say that the endpoint is gone. Any other status may pass, or be put right.
_FINAL_STATUSES = (400, 410, 413, 415, 422)

log = logging.getLogger(__name__)


class Webhook:
    def __init__(self, address: str) -> None:
        self._url, self._signer = web_url(address), _signer()
        self.name = f"webhook at {self._url.host}"

    def deliver(self, alert: Alert) -> None:
        body, now = msgspec.json.encode(alert), datetime.now(UTC)
        headers = {
            "Content-Type": "application/json",
            "User-Agent": f"vinculum/{RELEASE}",
            "webhook-id": alert.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(alert.id, now, body.decode()),
        }
        try:
            # Streamed, so that the answer's body is never read.
            response = requests.post(
                str(self._url), body, headers=headers, timeout=TIMEOUT_SECONDS, allow_redirects=False, stream=True
            )
        # Their own messages quote the address.
        except requests.Timeout:
            raise DeliveryError(f"no answer within {TIMEOUT_SECONDS} s") from None
        except requests.exceptions.SSLError:
            raise DeliveryError("its certificate or TLS failed") from None
        except requests.RequestException:
            raise DeliveryError("the connection failed") from None
        response.close()
        if not 200 <= (status := response.status_code) < 300:
            raise DeliveryError(f"HTTP {status}", status in _FINAL_STATUSES, retry_after(response))


@cache
def _signer() -> standardwebhooks.Webhook:
    secret = os.environ.get(SECRET_VARIABLE) or _kept_secret(data_folder() / "webhook-secret")
    with suppress(ValueError):
        if len(key := base64.b64decode(secret.strip().removeprefix("whsec_") + "==")) >= _SECRET_BYTES:
            return standardwebhooks.Webhook(key)
    raise VinculumError(
        f"the webhook secret must be whsec_ and at least {_SECRET_BYTES} bytes in base64;"
        f" try {SECRET_VARIABLE}=whsec_$(openssl rand -base64 32)"
    )


def _kept_secret(path: Path) -> str:
    """Made on first use, in a file that only its owner can read."""
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            # Linked into place whole, in case two processes start together.
            with NamedTemporaryFile("wb", buffering=0, dir=path.parent) as new, suppress(FileExistsError):
                new.write(b"whsec_" + base64.b64encode(secrets.token_bytes(32)) + b"\n")
                os.link(new.name, path)
        secret = path.read_text(encoding="ascii", errors="replace")
    except OSError as error:
        raise VinculumError(
            f"cannot keep a webhook secret in {path}: {error.strerror}; set {SECRET_VARIABLE}"
        ) from error
    log.info("webhooks are signed with the secret in %s", path)
    return secret
