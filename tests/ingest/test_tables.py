import io
import json
import zipfile
from datetime import date
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.ingest.reading import outline
from vinculum import Document
from vinculum.ingest.files import Inputs

PROSE = "The talks went on in Oslo for the rest of the week and then some more. " * 3


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
        for row in rows if isinstance(rows, list) else ():
            sheet.append(row)
        for cell, value in rows.items() if isinstance(rows, dict) else ():
            sheet[cell] = value
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def open_document(*rows):
    """Each row is how often it is repeated, and then its cells as texts with their own repeats."""

    def cell(text, times):
        filled = f'office:value-type="string"><text:p>{text}</text:p></table:table-cell>' if text else "/>"
        return f'<table:table-cell table:number-columns-repeated="{times}" {filled}'

    table = "".join(
        f'<table:table-row table:number-rows-repeated="{times}">{"".join(cell(*it) for it in cells)}</table:table-row>'
        for times, *cells in rows
    )
    sheet = f'<office:spreadsheet><table:table table:name="May">{table}</table:table></office:spreadsheet>'
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", sheet)
    return saved.getvalue()


def parquet(columns, **options):
    pq.write_table(pa.table(columns), saved := io.BytesIO(), **options)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        (
            "text\nAngela Merkel in Paris.\nTitle, date, text\nOslo won.\n",
            ["Angela Merkel in Paris.", "Title, date, text", "Oslo won."],
        ),
        ("Summary\n\nid,text\n1,Oslo\n", ["Oslo"]),
        ("Title,Monday's news,\nOwner,Ann,\nid,text,desk\n1,Oslo,world\n", ["Oslo"]),
        ("Exported,2024-05-14\nheadline,desk\nOslo,world\n", ["Oslo"]),
        ("Our headlines\nheadline\nOslo\n", ["Oslo"]),
        ("id,text,2024\n1,Oslo,5\n2,title,date\n", ["Oslo", "title"]),
    ],
)
def test_the_header_is_found(read, content, texts):
    assert outline(read("a.csv", content)) == texts


@pytest.mark.parametrize(
    ("content", "listed"),
    [
        (
            "News ID,Headline Text,kind\n1,Angela Merkel in Paris,news\n2,Oslo wins,article\n3,NATO meets,video\n",
            "'News ID', 'Headline Text', 'kind'",
        ),
        ("Export\n\nLine,kind\nOslo wins,article\nNATO meets,video\n", "'Line', 'kind'"),
        ("Line\nOslo wins\nStory\nNATO meets\n", "'Line'"),
        ("1,Oslo wins,article\n2,NATO meets,video\n", "'1', 'Oslo wins', 'article'"),
        ("title,body,content\nTalks,Oslo won,Rome lost\n", "'title', 'body', 'content'"),
        (f"title,copy\nTalks,{PROSE}\n", "'title', 'copy'"),
    ],
)
def test_unclear_columns_are_listed_and_nothing_is_linked(read, content, listed):
    (bad,) = read("a.csv", content)
    assert f"--text-column. The columns are {listed}" in bad.reason


@pytest.mark.parametrize(
    ("content", "texts", "said"),
    [
        ("id,title,article_body\n1,Talks,Oslo won\n", ["Talks\nOslo won"], "'title' + 'article_body'"),
        ("headline,summary\nTalks,\n", ["Talks"], "'headline' + 'summary'"),
        ("title,summary,body\nA,short,long\nB,short,\n", ["A\nlong", "B\nshort"], "'title' + 'body' or else 'summary'"),
        ('title,text\nTalks,"Talks\nOslo won"\n', ["Talks\nOslo won"], "'title' + 'text'"),
        ("article,title\n17,Talks\n", ["Talks"], "'title';"),
        (
            'title,content\nTalks,"<p>Angela&nbsp;Merkel met <a href=""https://x.org/Boeing"">AT&amp;T</a>.</p>"\n',
            ["Talks\nAngela Merkel met AT&T."],
            "'title' + 'content'",
        ),
    ],
)
def test_the_headline_and_the_body_are_linked_together(read, caplog, content, texts, said):
    assert outline(read("a.csv", content)) == texts
    assert f"linking {said}" in caplog.text


def test_the_user_may_name_several_text_columns_and_the_id(read):
    content = "id,key,title,lede,desk,desk,\n1,k,Talks,Oslo won,world,late,x\n"
    meta = {"id": "1", "title": "Talks", "desk": "world", "desk_6": "late", "column_7": "x"}
    assert read("a.csv", content, text_column=["title", "Lede"], id_column="key") == [
        Document("Talks\nOslo won", "k", meta=meta)
    ]
    for options in ({"text_column": ["title", "nope"]}, {"id_column": "nope"}, {"text_column": "nope"}):
        assert "no column is named 'nope'. The columns are 'id', 'key'" in read("a.csv", content, **options)[0].reason


def test_stray_quotes_in_a_tsv_are_text(read):
    texts = ['"Boeing is back, he said', "NATO met.", 'The screen is 12"', '"We will win," Merkel said', '"Qatar won']
    content = "id\ttext\n" + "".join(f"{number}\t{text}\n" for number, text in enumerate(texts))
    assert outline(read("a.tsv", content)) == texts


def test_a_quoted_cell_of_a_tsv_may_span_lines(read):
    assert outline(read("a.tsv", 'id\ttext\n1\t"Oslo ""won""\n\n\tRome lost"\n')) == ['Oslo "won"\n\n\tRome lost']


ARTICLE = {"title": "Kenya votes", "content": "Polls opened.", "source": {"name": "Wire"}}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "value",
    [
        {"status": "ok", "articles": [ARTICLE]},
        {"title": "Today", "items": [ARTICLE], "tags": []},
        {"response": {"facets": [{"term": "x"}], "found": [ARTICLE]}},
        [ARTICLE],
        ARTICLE,
    ],
)
def test_json_with_other_field_names_or_a_wrapper(read, value, indent):
    meta = {"title": "Kenya votes", "source.name": "Wire"}
    assert read("a.json", json.dumps(value, indent=indent)) == [Document("Kenya votes\nPolls opened.", 0, meta=meta)]


@pytest.mark.parametrize(
    ("value", "texts"),
    [
        ({"title": "Talks", "text": "Oslo won"}, ["Oslo won"]),
        ({"title": "Talks", "images": [{"title": "A photo"}]}, ["Talks"]),
        ({"body": "Oslo won", "items": [{"body": "A comment"}]}, ["Oslo won"]),
        ({"results": [{"webTitle": "Talks", "fields": {"bodyText": "Oslo won"}}, 3]}, ["Talks\nOslo won", 2]),
        ({"articles": [{"title": "Cut \ud83d"}, {"title": "Talks", "score": float("nan")}]}, [1, "Talks"]),
        ({"status": "ok", "articles": []}, []),
        ({"status": "error"}, [1]),
        ({"sport": [ARTICLE], "world": [ARTICLE]}, [1]),
    ],
)
def test_a_wrapper_is_told_from_a_story(read, value, texts):
    assert outline(read("a.json", json.dumps(value))) == texts


def test_json_fields_may_be_chosen(read):
    line = json.dumps({"ref": {"key": 7}, "a": "Talks", "b": "Oslo won", "meta": [1]})
    assert read("a.jsonl", line, text_column=["a", "b"], id_column="ref.key") == [
        Document("Talks\nOslo won", 7, meta=[1])
    ]
    marked = json.dumps({"a": "<b>Oslo</b>", "spans": [[3, 7]]})
    assert read("a.jsonl", marked, text_column="a") == [Document("<b>Oslo</b>", 0, [(3, 7)])]


def test_json_with_no_text_anywhere_stops_early(read):
    items = read("a.jsonl", '{"line": "Oslo"}\n' * 1000)
    assert len(items) == 5
    assert "The columns are 'line'" in items[-1].reason


def test_a_workbook_gives_every_visible_table(read, caplog):
    content = workbook(
        Notes=[["Made by Ann"]],
        May=[
            ["Export"],
            [],
            [None, "ID", "Headline", "Day", "Views"],
            [None, 7, "Oslo won", date(2024, 5, 14), 2.5],
            [],
        ],
        June={"C2": "text", "C3": "Rome lost"},
        Hidden=[["text"], ["Secret"]],
    )
    first, second = read("a.xlsx", content)
    assert first == Document("Oslo won", 7, meta={"Day": "2024-05-14", "Views": 2.5})
    assert second.text == "Rome lost"
    assert "no text column: Notes" in caplog.text
    assert outline(read("download", content)) == ["Oslo won", "Rome lost"]


@pytest.mark.parametrize("name", ["export.xls", "export.ods"])
def test_older_and_open_workbooks_as_gnumeric_saves_them(read, name):
    """They have a sheet of notes, a hidden sheet, a title above the header, and a formula in Total."""
    content = (Path(__file__).parent / "files" / name).read_bytes()
    first, second = read(name, content)
    assert (first.id, first.text) == (7, "Erdoğan in Oslo\nHe spoke.\nThen  he left São Paulo.")
    assert first.meta == {"Headline": "Erdoğan in Oslo", "Day": "2024-05-14", "Views": 2.5, "Total": 5, "Live": True}
    assert (second.id, second.text, second.meta["Day"]) == ("007", "Rome lost", "2024-05-15T09:30:00")
    assert read("download", content) == [first, second]


def test_the_empty_cells_that_pad_an_open_document_do_not_count(read):
    padded = open_document((1, ("text", 1), ("", 16_383)), (2, ("Oslo won", 1)), (1_048_573, ("", 16_384)))
    assert outline(read("a.ods", padded)) == ["Oslo won"] * 2


def test_a_bad_row_of_a_workbook_is_named_as_excel_numbers_it(read, monkeypatch):
    monkeypatch.setattr("vinculum.documents.MAX_CHARACTERS", 5)
    (bad,) = read("a.xlsx", workbook(May={"B3": "text", "B5": "Oslo won"}))
    assert "a.xlsx, sheet May, row 5: " in str(bad)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (workbook(May=[["Line", "kind"], ["Oslo", "article"]]), "The columns are 'Line', 'kind'"),
        (workbook(May={"A1": "text", "A2": "Oslo", "XFD1048576": "x"}), "the limit is 20,000,000 cells"),
        (open_document((1, ("text", 1)), (90_000, ("", 1)), (1, ("", 999), ("x", 1))), "the limit is 20,000,000 cells"),
        (open_document((1, ("text", 1)), (900_000, ("x" * 1000, 10))), "500,000,000 bytes unpacked"),
        (open_document((1, ('a<text:s text:c="9000000000"/>', 1))), "500,000,000 bytes unpacked"),
        (workbook(May=[["text"]])[:-100], "cut short"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "not a readable workbook"),
    ],
    ids=["unclear", "far cell", "far cell of .ods", "repeated cells", "repeated spaces", "cut", "damaged"],
)
def test_a_workbook_that_cannot_be_read_says_why(read, content, cause):
    (bad,) = read("a.xlsx", content)
    assert cause in bad.reason


def test_a_long_text_in_very_many_cells_is_refused_though_it_is_stored_once(read):
    original, repeated = zipfile.ZipFile(io.BytesIO(workbook(May=[["text"], ["Oslo"]]))), io.BytesIO()
    rows = "".join(f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(1, 20_000))
    changed = {
        "xl/sharedStrings.xml": f"<sst><si><t>{'Oslo ' * 6_000}</t></si></sst>",
        "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
    }
    with zipfile.ZipFile(repeated, "w") as file:
        for name, content in ({name: original.read(name) for name in original.namelist()} | changed).items():
            file.writestr(name, content)
    (bad,) = read("a.xlsx", repeated.getvalue())
    assert "the limit for a workbook" in bad.reason


def test_a_column_keeps_its_type_only_if_every_input_agrees(saved):
    first = saved("a.parquet", parquet({"id": [1], "text": ["Oslo"], "page": [3]}))
    assert Inputs([first]).declared_types() == (int, {"page": pa.int64()})
    for other in (saved("b.csv", "text,page\nOslo,iv\n"), saved("b.jsonl", '{"text": "Oslo", "page": "iv"}')):
        assert Inputs([first, other]).declared_types() == (str, {"page": str})


def test_parquet_rows_are_documents(read):
    columns = {
        "id": [1.0, None, 3.0],
        "title": pa.array(["Talks", None, "Vote"]).dictionary_encode(),
        "body": [b"Oslo won", None, b"x" * 500_001],
        "published": pa.array([1_715_677_200, None, None], pa.timestamp("s", "Europe/Oslo")),
    }
    first, second, bad = read("a.parquet", parquet(columns, row_group_size=2))
    assert first == Document("Talks\nOslo won", 1, meta={"title": "Talks", "published": "2024-05-14T09:00:00.000Z"})
    assert second.text == ""
    assert "a.parquet, row 3: text has" in str(bad)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (parquet({"line": ["Oslo"]}), "The columns are 'line'"),
        (parquet({"text": ["Oslo"]})[:-9], "not a readable Parquet file"),
        (parquet({"text": ["x" * 25_000_000, *"abc"]}, compression="zstd"), "500 times its size"),
        (parquet({"text": ["x" * 9_000_000]}), "the limit for Parquet"),
    ],
    ids=["unclear", "cut", "expanding", "huge row"],
)
def test_parquet_that_cannot_be_read_says_why(read, content, cause):
    (bad,) = read("a.parquet", content)
    assert cause in bad.reason
