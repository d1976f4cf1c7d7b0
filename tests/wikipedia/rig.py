"""A follower and a linker on the wiki's clock, which a test moves on."""

import threading
import time
from contextlib import suppress

import requests

from tests.small_kb import TABLES, links
from tests.wikipedia.server import CONTACT
from tests.wikipedia.wiki import DAY, iso
from vinculum import Linker
from vinculum.wikipedia.file_store import FileStore
from vinculum.wikipedia.follower import Follower, Plan
from vinculum.wikipedia.site import Site
from vinculum.wikipedia.stream import Stream

NAME = "Zorblat Dynamics"
ARTICLE = """{{Short description|American robotics company}}
{{Infobox company
| name = Zorblat Dynamics
| hq_location = [[Seattle]]
}}
'''Zorblat Dynamics''' is a maker of warehouse robots that sponsors the [[Seattle Sounders]].
== History ==
It opened an office in [[São Paulo]].
"""
STORY = "Shares of Zorblat Dynamics rose after the company opened a factory."


def dated(days_ago, tables=TABLES):
    """Tables from a dump of that day."""
    return tables | {"sources": [("source", "date"), ("Wikipedia", iso(time.time() - days_ago * DAY)[:10])]}


class Rig:
    def __init__(self, server, kb, path, since=None):
        self.wiki, self.linker, self.stop = server.wiki, Linker(kb), threading.Event()
        self.knowledge, self.store = self.linker.knowledge, FileStore(path, self.linker)
        site = Site(server.api, server.stream, CONTACT)
        self.follower = Follower(Plan(site, 600, since), self.knowledge.snapshot, self.store, self.stop, self.wiki.now)
        self.stream = Stream(site, self.wiki.now(), self.follower.hear, self.stop)

    def close(self):
        self.follower.close()
        self.store.close()

    def after(self, minutes=11):
        """With news from the stream alone."""
        with suppress(requests.exceptions.ChunkedEncodingError):
            self.stream.listen()
        self.wiki.ahead += minutes * 60
        self.follower.read_due()

    def swept_after(self, minutes=11):
        """With news from the logs alone."""
        self.wiki.ahead += minutes * 60
        self.follower.catch_up()

    def meanings(self, name):
        return [candidate.key for candidate in self.knowledge.lookup(name).candidates]

    def known_as(self, reference):
        return (entity := self.knowledge.entity(reference)) and (entity.entity_id, entity.title)

    def links(self, text=STORY):
        return links(self.linker.link(text))
