import gzip
import json

import pytest

from vinculum.ingest.files import read_documents
from vinculum.language import foreign_language


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Die Kanzlerin ist am Montag in Paris angekommen und hat sich mit dem Präsidenten getroffen.", "de"),
        ("Le président a rencontré la chancelière à Berlin.", "fr"),
        ("el presidente llegó a madrid el lunes por la mañana para una reunión", "es"),
        ("Президент прибыл в Москву в понедельник утром.", "ru"),
        ("国家主席周一在北京会见了德国总理。", "zh"),
        ("وصل الرئيس إلى القاهرة يوم الاثنين", "ar"),
        ("\0Il presidente è arrivato a Roma lunedì mattina \ud800 per un incontro.", "it"),
    ],
)
def test_foreign_text_is_named(text, code):
    assert foreign_language(text) == code


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\n\n",
        "Boeing Wins Order From Qatar Airways As Rivals Stall",
        "GERMANY AND FRANCE AGREE ON BUDGET",
        "angela merkel arrived in paris",
        "Luiz Inácio Lula da Silva, Ursula von der Leyen, Virgil van Dijk, Oscar de la Hoya, Giovani dos Santos",
        "joão gonçalves, luís figueiredo, antónio guimarães, conceição magalhães, sebastião nogueira",
        "Borussia Mönchengladbach 3 Eintracht Frankfurt 1\nWerder Bremen 0 Bayern München 2",
        "Die Welt, Süddeutsche Zeitung, Frankfurter Allgemeine Zeitung, Handelsblatt",
        "Angela Merkel https://example.org/politik/deutschland/die-kanzlerin-ist-nicht-mehr-im-amt",
        "Xi Jinping (习近平) visits Moscow (Москва)",
        "Merkel told reporters “wir schaffen das” on Monday, and said that the borders would stay open.",
    ],
)
def test_english_and_names_are_not_flagged(text):
    assert foreign_language(text) is None


def test_a_repeated_english_title_does_not_make_a_story_english():
    sentence = "Der Film „Beauty and the Beast“ kommt nach langen Verhandlungen am Montag wieder in die Kinos. "
    assert foreign_language(sentence * 8) == "de"


def test_a_foreign_opening_quotation_does_not_decide():
    quotation = "Wir werden die Grenzen nicht schließen, denn wir sind ein starkes Land. " * 5
    assert foreign_language(quotation * 4) == "de"
    assert foreign_language(quotation + "She said that the talks would go on until they were done. " * 20) is None


@pytest.mark.shared
@pytest.mark.parametrize("name", ["aida-train", "linked-current-events"])
@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_no_english_news_is_flagged(shared, name, case):
    with gzip.open(shared / "train" / f"{name}.jsonl.gz") as lines:
        texts = [case(json.loads(line)["text"]) for line in lines]
    assert texts
    assert [text for text in texts if foreign_language(text)] == []


@pytest.mark.shared
def test_every_gold_document_is_english(shared):
    lines = [line for path in shared.glob("eval/gold/*.jsonl") for line in path.read_bytes().splitlines()]
    assert lines
    assert [text for line in lines if foreign_language(text := json.loads(line)["text"])] == []


@pytest.mark.shared
def test_hardly_any_headline_is_flagged(shared):
    with gzip.open(shared / "train" / "news-headlines.jsonl.gz") as lines:
        headlines = [json.loads(line)["text"].partition("\n")[0] for line in lines]
    # Seven of them really are French, Malay or Spanish.
    assert 7 <= sum(map(bool, map(foreign_language, headlines))) <= 9


@pytest.mark.shared
@pytest.mark.parametrize(("name", "code"), [("heise.atom", "de"), ("encoding.rss", "pt"), ("guardian.rss", None)])
def test_sample_feeds(shared, name, code):
    texts = [document.text for document in read_documents([shared / "samples" / "feeds" / name])]
    verdicts = [foreign_language(text) for text in texts]
    assert set(verdicts) <= {code, None}
    assert verdicts.count(code) >= (0.9 if code else 1) * len(texts)
