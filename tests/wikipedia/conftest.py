from contextlib import ExitStack, closing

import pytest

from tests.kafka_fixtures import broker, cluster, idle_pipeline  # noqa: F401
from tests.small_kb import TABLES, build_small_kb
from tests.wikipedia.rig import Rig, dated
from tests.wikipedia.server import Wikimedia
from tests.wikipedia.wiki import Wiki


@pytest.fixture
def wiki():
    """It has the articles of the small snapshot."""
    made = Wiki()
    for title, qid, _, description, _ in TABLES["entities"][1:]:
        made.hold(title, f"{{{{Short description|{description}}}}}\n" + "It has a long history. " * 50, qid or None)
    made.hold("Seattle Sounders", "#REDIRECT [[Seattle Sounders FC]]")
    return made


@pytest.fixture
def server(wiki):
    with closing(Wikimedia(wiki)) as started:
        yield started


@pytest.fixture(scope="session")
def todays_kb(tmp_path_factory):
    return build_small_kb(tmp_path_factory.mktemp("today"), dated(0))


@pytest.fixture
def start(server, todays_kb, tmp_path):
    """Starts a follower in place of the last, on the same file."""
    with ExitStack() as stack:

        def started(kb=todays_kb, **plan):
            stack.close()
            return stack.enter_context(closing(Rig(server, kb, tmp_path / "pages.sqlite", **plan)))

        yield started


@pytest.fixture
def rig(start):
    return start()
