"""Delivery from a real outbox to real servers."""

import base64
import hmac
import stat
import threading
from contextlib import closing

import pytest
from apprise.plugins.slack import NotifySlack

from benchmarks.local_cluster import PATIENCE_SECONDS, wait_for
from tests.alerts.receivers import KEY, TOKEN, Hook
from tests.alerts.test_alerting import alerts, arrive, watch
from tests.archive.stories import story
from vinculum import VinculumError
from vinculum.alerts import sending, webhooks
from vinculum.alerts.receivers import DeliveryError, open_receivers
from vinculum.alerts.sending import Sender
from vinculum.archive import Archive
from vinculum.archive.outbox import Outbox

MARKUP = "[Oslo] told <!channel>, @everyone and <at>ann</at> to <b>see</b> *this* & ![it](http://x.example)"


@pytest.fixture
def quiet_archive(tmp_path):
    with Archive(tmp_path / "news.sqlite") as opened:
        watch(opened, "Oslo")
        yield opened


def deliver(archive, address, *events):
    with Sender(archive, open_receivers([address])) as sender:
        arrive(archive, *events)
        sender.finish(PATIENCE_SECONDS, threading.Event())


def test_a_webhook_is_signed_as_the_specification_says(quiet_archive, hook):
    deliver(quiet_archive, hook.url, story(1, "[Oslo] has snø."))
    [post] = hook.posts
    signed = f"{post.headers['webhook-id']}.{post.headers['webhook-timestamp']}.".encode() + post.body
    assert post.headers["webhook-signature"] == f"v1,{base64.b64encode(hmac.digest(KEY, signed, 'sha256')).decode()}"
    assert list(post.json) == ["id", "kind", "entity", "story", "sentence", "confidence", "salience"]
    assert (post.json["id"], post.json["sentence"]) == (post.headers["webhook-id"], "Oslo has snø.")


def test_a_secret_is_made_once_and_a_weak_one_refused(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("VINCULUM_WEBHOOK_SECRET", "hunter2")
    with pytest.raises(VinculumError, match="at least 24 bytes"):
        webhooks._signer.__wrapped__()
    monkeypatch.delenv("VINCULUM_WEBHOOK_SECRET")
    webhooks._signer.__wrapped__()
    [file] = (tmp_path / "vinculum").iterdir()
    assert (webhooks._kept_secret(file), stat.S_IMODE(file.stat().st_mode)) == (file.read_text(), 0o600)


def test_retry_after_holds_back_every_alert_across_a_restart(archive, hook):
    watch(archive, "Oslo")
    hook.answer = lambda _: (200, {}) if hook.posts else (429, {"Retry-After": "2"})
    with Sender(archive, open_receivers([hook.url])):
        arrive(archive, story(1, "[Oslo] has sun."), story(2, "Rain fell on [Oslo]."))
        wait_for(lambda: hook.posts, "the first attempt")
    deliver(archive, hook.url, story(1, "Bergen has sun."))
    assert hook.posts[1].time - hook.posts[0].time >= 2
    assert [post.json["id"] for post in hook.posts[1:]] == [alert.id for alert in alerts(archive)]
    assert hook.posts[0].body == hook.posts[1].body


def test_a_chat_services_status_and_retry_after_are_passed_on(quiet_archive, hook, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", hook.url)
    hook.answer = lambda _: (429, {"Retry-After": "90"})
    arrive(quiet_archive, story(1, "[Oslo] has sun."))
    [slack] = open_receivers(["slack://T000/B000/XXXX"]).values()
    with pytest.raises(DeliveryError, match="HTTP 429") as refused:
        slack.deliver(alerts(quiet_archive)[0])
    assert (refused.value.retry_after, refused.value.is_final) == (90, False)


def test_an_alert_that_always_fails_holds_back_only_its_retraction(quiet_archive, hook, monkeypatch):
    monkeypatch.setattr(sending, "_MAX_RECEIVER_WAIT_SECONDS", 0)
    hook.answer = lambda alert: (500 if (alert["kind"], alert["story"]["id"]) == ("match", 1) else 200, {})
    with Sender(quiet_archive, open_receivers([hook.url])):
        for event in story(1, "[Oslo] has sun."), story(1, "Bergen has sun."), story(2, "Rain fell on [Oslo]."):
            arrive(quiet_archive, event)
        wait_for(hook.accepted, "the third alert")
    assert [alert["story"]["id"] for alert in hook.accepted()] == [2]
    assert Outbox(quiet_archive.database).totals() == {"sent": 1, "waiting": 2}


def test_a_receiver_that_hangs_holds_up_no_other(quiet_archive, hook):
    released = threading.Event()
    with closing(Hook()) as slow, Sender(quiet_archive, open_receivers([slow.url, hook.url])):
        slow.answer = lambda _: (released.wait(PATIENCE_SECONDS) and 200, {})
        arrive(quiet_archive, story(1, "[Oslo] has sun."), story(2, "Rain fell on [Oslo]."))
        wait_for(lambda: len(hook.posts) == 2, "both alerts")
        assert slow.posts == []
        released.set()
        wait_for(lambda: len(slow.posts) == 2, "the slow receiver's alerts")


def test_a_refused_alert_is_kept_and_can_go_to_a_new_receiver(archive, hook):
    watch(archive, "Oslo")
    outbox, hook.answer = Outbox(archive.database), lambda _: (410, {})
    with pytest.raises(VinculumError, match=r"1 alert.* failed"):
        deliver(archive, hook.url, story(1, "[Oslo] has sun."))
    [entry] = outbox.entries("failed")
    assert [(it.attempts, it.error) for it in entry.deliveries] == [(1, "HTTP 410")]
    with closing(Hook()) as new, Sender(archive, open_receivers([new.url])) as sender:
        for resend in (lambda: outbox.resend_undelivered("failed"), lambda: outbox.resend([entry.alert.id])):
            assert resend() == 1
            sender.finish(PATIENCE_SECONDS, threading.Event())
    assert ([alert["id"] for alert in new.accepted()], outbox.totals()) == ([entry.alert.id] * 2, {"sent": 1})


def test_a_redirect_is_not_followed_and_no_secret_is_kept(quiet_archive, hook, mail, tmp_path, caplog):
    hook.answer = lambda _: (307, {"Location": f"{hook.url}/elsewhere"})
    addresses = [address.replace("://", "://ann:hunter2@") for address in (hook.url, mail.url)]
    with Sender(quiet_archive, open_receivers(addresses)) as sender:
        arrive(quiet_archive, story(1, "[Oslo] has sun."))
        wait_for(lambda: caplog.text.count("will be tried again") == 2, "both to fail")
        with pytest.raises(VinculumError, match="still waiting") as waiting:
            sender.finish(0, threading.Event())
    assert "HTTP 307" in caplog.text
    ours = "".join(record.getMessage() for record in caplog.records if record.name.startswith("vinculum"))
    kept = b"".join(file.read_bytes() for file in tmp_path.iterdir()) + f"{ours}{waiting.value}".encode()
    assert b"hunter2" not in kept and TOKEN.encode() not in kept
    assert open_receivers(it.replace("hunter2", "new") for it in addresses).keys() == open_receivers(addresses).keys()


@pytest.mark.parametrize("address", ["", "hunter2", "nosuch://hunter2", "http://", "slack://hunter2"])
def test_a_bad_address_is_refused_without_being_shown(address):
    with pytest.raises(VinculumError, match="address 1 is neither") as refused:
        open_receivers([address])
    assert "hunter2" not in str(refused.value)


def test_a_storys_text_stays_text_in_slack(quiet_archive, hook, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", hook.url)
    deliver(quiet_archive, "slack://T000/B000/XXXX", story(1, MARKUP, url="https://x.example/@ann/1"))
    [message] = hook.accepted()
    text = message["attachments"][0]["text"]
    assert not message["mrkdwn"] and "<" not in text and "@everyone" not in text
    assert "&lt;!channel&gt;, @everyone" in text.replace("\u200b", "")
    assert "\nhttps://x.example/%40ann/1\n" in text


def test_a_storys_text_stays_text_in_teams(quiet_archive, hook, monkeypatch):
    import requests

    # Apprise reaches Teams only over TLS, which the local server lacks.
    post = requests.post
    monkeypatch.setattr(requests, "post", lambda _, **settings: post(hook.url, **settings))
    deliver(quiet_archive, f"workflows://127.0.0.1:{hook.server_port}/abc/signature", story(1, MARKUP))
    card = hook.accepted()[0]["attachments"][0]["content"]
    assert "entities" not in card["msteams"]
    assert r"\*this\*" in card["body"][-1]["text"] and "[it](" not in card["body"][-1]["text"]


@pytest.mark.parametrize("setting", ["", "&format=html"])
def test_a_storys_text_stays_text_in_mail(quiet_archive, mail, setting):
    mail.start()
    deliver(quiet_archive, mail.url + setting, story(1, MARKUP, title="Hi\r\nBcc: eve@example.org"))
    [message] = mail.messages
    assert (message["Subject"], message["Bcc"]) == ("In the news: Oslo — Hi Bcc: eve@example.org", None)
    assert message["X-Vinculum-Alert"] == alerts(quiet_archive)[0].id
    body = message.get_body()
    assert ("&lt;b&gt;see" if setting else "<b>see</b>") in body.get_content()
    assert body.get_content_subtype() == ("html" if setting else "plain")
