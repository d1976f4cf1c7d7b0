"""What a watchlist's rows do to linking, on the starter."""

import csv
import random

import pytest
from typer import Typer
from typer.testing import CliRunner

from vinculum import Document, Linker, VinculumError
from vinculum.cli.kb_match import match
from vinculum.ingest.entity_files import read_updates
from vinculum.ingest.knowledge import open_knowledge
from vinculum.kb.overlay import Overlay
from vinculum.kb.updates import OwnEntity, Pin
from vinculum.models.folder import load_models
from vinculum.models.tokens import Tokens
from vinculum.stages.mentions import own_names

RULES = """id,name,type,parent,wikipedia,action,entity,if_words,unless_words,if_entities,unless_entities,if_source
top,Quorlex Holdings,company,IBM
mid,Quorlex Freight,company,Quorlex Holdings
low,Zephyrine Labs,company,mid
blue,International Business Machines,company,,IBM
,Zephyrine Labs,,,,block,low,comic strip|cartoon,shares
,Zephyrine Labs,,,,block,,,,,,onion.example|The Daily Spoof
,ZLX,,,,pin,low,,,Angela Merkel,Cairo
"""


@pytest.fixture(scope="module")
def linker(tmp_path_factory):
    file = tmp_path_factory.mktemp("rules") / "rules.csv"
    file.write_text(RULES)
    return Linker(entities=file)


def mention(linker, name, text, **meta):
    return next(each for each in linker.link(Document(text, meta=meta)).entities if each.text == name)


def test_parents_by_id_by_name_and_by_article(linker):
    assert mention(linker, "Zephyrine Labs", "Zephyrine Labs grew.").parents == ["mid", "top", "blue"]
    assert mention(linker, "Cairo", "It rained in Cairo.").parents == []


def test_a_cycle_across_files_is_an_error(tmp_path):
    (tmp_path / "a.csv").write_text("id,name,parent\na,Quorlex,Zephyrine\n")
    (tmp_path / "b.csv").write_text("id,name,parent\nb,Zephyrine,a\n")
    with pytest.raises(VinculumError, match="its own parent: 'a' → 'b' → 'a'"):
        open_knowledge(None, sorted(tmp_path.glob("*.csv")))


@pytest.mark.parametrize(
    ("text", "meta", "entity_id"),
    [
        ("Zephyrine Labs hired a cartoonist.", {}, "low"),
        ("Zephyrine Labs is in a Comic Strip.", {}, None),
        ("Zephyrine Labs is the cartoon's villain.", {}, None),
        ("Zephyrine Labs shares rose after a cartoon.", {}, "low"),
        ("Zephyrine Labs grew.", {"source": "the daily spoof"}, None),
        ("Zephyrine Labs grew.", {"url": "https://www.onion.example/a"}, None),
        ("Zephyrine Labs grew.", {"url": "https://redonion.example/a"}, "low"),
    ],
)
def test_a_block_may_depend_on_words_or_the_source(linker, text, meta, entity_id):
    assert mention(linker, "Zephyrine Labs", text, **meta).entity_id == entity_id


def test_a_pin_may_depend_on_entities(linker):
    texts = ["Angela Merkel praised ZLX.", "Barack Obama praised ZLX.", "Angela Merkel praised ZLX in Cairo."]
    assert [mention(linker, "ZLX", text).entity_id for text in texts] == ["low", None, None]


def test_a_row_that_shadows_an_article_is_named(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("name,wikipedia\nAngela Merkel,\nBarack Obama,none\nCairo,Cairo\nQuorlex,\n")
    open_knowledge(None, [tmp_path / "a.csv"])
    assert [line for line in caplog.text.splitlines() if line.startswith("  ")] == [
        "  'Angela Merkel' shadows 'Angela Merkel'"
    ]


def test_kb_match_proposes_only_what_is_clear_and_loses_no_column(tmp_path):
    rows = ["1,Microsoft Corp.,company,,=1+1", "2,Michael Jordan,person,Our finance chief", "3,Quorlex,company,,x,1"]
    rows += [',Q,,,,,block,"ink, pen|"']
    (tmp_path / "a.csv").write_text("\n".join(["id,name,type,description,Client No,parent,action,if_words", *rows]))
    app = Typer()
    app.command()(match)
    assert CliRunner().invoke(app, [str(tmp_path / "a.csv")]).exit_code == 0
    with (tmp_path / "a.matched.csv").open(encoding="utf-8-sig") as file:
        microsoft, jordan, quorlex, _ = csv.DictReader(file)
    assert [row["wikipedia"] for row in (microsoft, jordan, quorlex)] == ["Microsoft", "", ""]
    assert (microsoft["Client No"], jordan["match_rivals"][:15]) == ("'=1+1", "Michael Jordan:")
    expected = read_updates(tmp_path / "a.csv")
    expected[0].same_as = "Microsoft"
    assert read_updates(tmp_path / "a.matched.csv") == expected
    assert "may hold your review" in str(CliRunner().invoke(app, [str(tmp_path / "a.csv")]).exception)


def test_an_update_that_is_replaced_or_removed_leaves_nothing_behind():
    overlay, pin = Overlay(), Pin("Quill Pen", "a")
    for update in OwnEntity("a", "Quill Works", tickers=["QW"]), OwnEntity("b", "O'Quay Works"), pin:
        overlay.apply(update.key, update, "Quill")
    assert all(map(overlay.has_prefix, ["quill", "o", "oquay"]))
    overlay.apply("entity:a", OwnEntity("a", "Ink"))
    assert (overlay.with_ticker("QW"), overlay.extending("Quill")) == ([], ["entity:b"])
    assert (overlay.has_prefix("quill works"), overlay.has_prefix("quill")) == (False, True)
    for key in ("entity:a", "entity:b", pin.key):
        overlay.apply(key, None)
    assert not (overlay or overlay.has_prefix("quill") or overlay.spellings("quill pen"))


def test_the_filter_of_openings_loses_no_name(monkeypatch):
    chance, knowledge = random.Random(0), open_knowledge()
    words = ["Ada", "O", "Neil", "s", "C", "3", "½", "Ré", "a_b", "and", "Co"]
    joints = [" ", " ", " ", "", ".", ". ", "'", "’s ", "-", " - ", "++ ", " + ", "#", " & ", "&", ", ", " (", "\n"]

    def phrase(length):
        return "".join(chance.choice(words) + chance.choice(joints) for _ in range(length)).strip()

    names = [phrase(chance.randint(2, 3)) for _ in range(60)] + ["C++", "Neil"]
    for name in names:
        knowledge.apply(f"entity:{name}", OwnEntity(name, name))
    texts = [f"{phrase(chance.randint(0, 4))} {name} {phrase(chance.randint(0, 4))}" for name in names * 5] + ["", "."]
    tokens = Tokens(load_models(None).words, texts)

    filtered = list(own_names._matches(tokens, knowledge))
    monkeypatch.setattr(own_names, "_possible_starts", lambda tokens, _: range(len(tokens)))
    assert filtered == list(own_names._matches(tokens, knowledge))
    assert len({tokens.text_of[first] for first, _ in filtered}) > 250
    assert all(last <= tokens.lasts[tokens.text_of[first]] for first, last in filtered)
