import datetime
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from modeling_qde.files import archive, read_grid, read_table, sheets
from modeling_qde.model.errors import InputError

KNOWN = ("item_id", "word", "score")
CLEAN = 'item_id,word,score\n007,"año, señal",1.5\nNA,null,-0.25\n'


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **{"known": KNOWN, **options})

    return read


def column(*cells):
    return read_table({"x": list(cells)})


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *[CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")],
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("ñ", "n\u0303"),
        CLEAN.rstrip(),
        CLEAN + CLEAN.splitlines()[0],
        "Bank 3, spring\n\n" + CLEAN.replace("\nNA", "\n\n,,\n  \nNA") + ",,,,\n",
        "sep=;\nitem_id;word;score\n007;año, señal;1,5\nNA;null;−0,25\n",
        " Score \tITEM ID\tWord\n1.5\t007 \taño, señal\n-.25\tNA\tnull\n",
        'item_id,word,score\n007,"año, señal",1.5,\nNA,null,-0.25,\n',
        'item_id,word,score,\n007,"año, señal",1.5\nNA,null,-0.25\n',
    ],
)
def test_spellings_of_one_file(read, content):
    table = read(content)
    assert table.frame.shape == (2, 3)
    assert list(table.texts("item_id")) == ["007", "NA"]
    assert list(table.texts("word")) == ["año, señal", "null"]
    assert list(table.numbers("score")) == [1.5, -0.25]


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("Größe", "cp1252"),
        ("El niño comió una manzana.", "cp1252"),
        ("她讲了个故事。", "gbk"),
        ("這本書的作者是誰？", "big5"),
        ("日本で一番高い山はどれですか。", "cp932"),
        ("대한민국에서 가장 높은 산은 무엇입니까?", "cp949"),
        ("Какая река самая длинная в Европе?", "cp1251"),
        ("Które zwierzę żyje w górach i śpi zimą?", "cp1250"),
        ("¿Qué animal vive en la montaña?", "mac_roman"),
        ("é", "utf-8"),
    ],
)
def test_a_short_file_in_excels_encodings(read, word, encoding):
    assert read(f"item_id,word\n1,{word}\n".encode(encoding)).texts("word")[0] == word


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_accents_at_the_end_of_a_long_file(read, encoding):
    content = "item_id,word\n" + "1,Which animal lays eggs?\n" * 20_000 + "2,What’s in the “café”?\n"
    assert read(content.encode(encoding)).texts("word").iloc[-1] == "What’s in the “café”?"


def test_rows_are_numbered_as_in_a_spreadsheet(read):
    table = read('Title\n\nitem_id,word,Score\n1,"two\nlines",1\n\n \n2,b,high\n')
    with pytest.raises(InputError, match=r"t\.csv, row 7, column Score: 'high' is not a number"):
        table.numbers("score")


def test_a_wide_log_under_a_title(read):
    table = read("Pilot, form A\n;q1;q2;q3\nann;1;;0\nbo;0;1;1\n", known=())
    assert list(table.frame.columns) == ["column_1", "q1", "q2", "q3"]
    assert len(table) == 2


@pytest.mark.parametrize(
    "content", ["ID;Which, if any, is red?;Is it, then?\n1;a;b\n", "ID;F /1,0;G /1,0\n1;0,0;1,0\n"]
)
def test_commas_in_a_header_are_not_the_delimiter(read, content):
    assert read(content).headers[0] == "ID"


def test_lines_inside_cells_do_not_choose_the_delimiter(read):
    table = read("name,text,mark\n" + 'Ann,"Which?\n; one\n; two\n; three",1\n' * 5)
    assert table.frame.shape == (5, 3)


def test_a_single_column_under_a_title(read):
    assert list(read("New words\nword\none, two\nthree; four\n").texts("word")) == ["one, two", "three; four"]


def test_a_quotation_in_plain_tsv_is_text(read):
    assert read('item_id\tword\n1\t"Go," he said\n', "t.tsv").texts("word")[0] == '"Go," he said'


def test_a_very_long_cell(read):
    assert len(read(f"item_id,word\n1,{'x' * 500_000}\n2,y\n").texts("word")[0]) == 500_000


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "has no rows"),
        ("t.csv", "item_id,word", "has no rows"),
        ("t.csv", "item_id,word\n1,a\n2,b,c\n3,d\n", "row 3: expected 2 cells, found 3"),
        ("t.csv", "item_id,word\n1,a,b\n2,b,c\n", "row 2: expected 2 cells, found 3"),
        ("t.csv", "item_id,word\n1,a\n2\n", "row 3: expected 2 cells, found 1"),
        ("t.csv", 'item_id,word\n1,"open\n2,lost\n', "line 2: a cell opens with a quotation mark"),
        ("t.csv", "item_id,word,word\n1,a,b\n", "two columns called 'word'"),
        ("t.csv", bytes(range(256)) * 9, "not text"),
        ("t.jsonl", '{"word": "a"}\n\n{"word": \n', "line 3: not JSON"),
        ("t.jsonl", '{"word": "a"}\n[1]', "line 2: not an object"),
        ("t.xlsx", CLEAN, "not a readable .xlsx"),
        ("t.parquet", CLEAN, "not a readable Parquet"),
        ("t.xls", CLEAN, "not a readable workbook"),
        ("t.sav", CLEAN, "not a readable SPSS"),
        ("t.doc", CLEAN, "must end in"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faulty_files(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_columns_are_mapped_and_near_misses_suggested(read):
    content = "item_id,Wrod,Mark\n1,a,2\n"
    with pytest.raises(InputError, match=r"no column word.*'word': 'Wrod'"):
        read(content).require("word")
    with pytest.raises(InputError, match=r"no column 'Marks'.*Did you mean 'Mark'"):
        read(content, columns={"score": "Marks"})
    with pytest.raises(InputError, match=r"no column called 'scroe'.*Did you mean score"):
        read(content, columns={"scroe": "Mark"})
    # user_id is for another table that the same command reads.
    assert list(read(content, columns={"score": "mark", "user_id": "Pupil"}).numbers("score")) == [2]


def test_a_workbook(tmp_path):
    path = tmp_path / "t.xlsx"
    rows = [["Bank"], [], ["item_id", "word", "score"], [7, True, 1.5], [], ["08", "=2+2", "x"]]
    book = save_workbook(path, notes=[["Read me"]], items=rows)
    book["items"]["A4"].number_format = "000"
    book.save(path)
    table = read_table(path, known=KNOWN)
    assert list(table.texts("item_id")) == ["007", "08"]
    assert list(table.texts("word")) == ["TRUE", "=2+2"]
    assert table.where(1, "score").endswith("t.xlsx, row 6, column score")


def test_a_second_sheet_of_rows_is_not_dropped_in_silence(tmp_path):
    rows = [["item_id", "word"], [1, "a"]]
    save_workbook(tmp_path / "t.xlsx", spring=rows, autumn=rows)
    with pytest.raises(InputError, match="'spring' and 'autumn'"):
        read_table(tmp_path / "t.xlsx", known=KNOWN)


@pytest.mark.parametrize(("module", "limit"), [(sheets, "MAX_CELLS"), (archive, "MAX_UNPACKED_BYTES")])
def test_workbook_limits(tmp_path, monkeypatch, module, limit):
    save_workbook(tmp_path / "t.xlsx", items=[["item_id", "word"]] + [[1, "a"]] * 20)
    monkeypatch.setattr(module, limit, 30)
    with pytest.raises(InputError, match="over the limit"):
        read_table(tmp_path / "t.xlsx")


def test_python_sources_agree():
    from datasets import Dataset, DatasetDict

    rows = [{"item_id": 7, "word": "null"}, {"item_id": None, "word": "b"}]
    frame, dataset = pd.DataFrame(rows, index=[5, 3]), Dataset.from_list(rows[::-1]).select([1, 0])
    sources = [rows, iter(rows), frame, frame.set_index("word"), frame.convert_dtypes(), dataset]
    for source in (*sources, frame.to_dict("list"), frame.astype("category")):
        table = read_table(source)
        assert (list(table.texts("item_id")), list(table.texts("word"))) == (["7", ""], ["null", "b"])
    with pytest.raises(InputError, match="splits train"):
        read_table(DatasetDict({"train": dataset}))
    with pytest.raises(InputError, match="row 2: expected a dict"):
        read_table([rows[0], "b"])


def test_numbers_come_back_exactly():
    values = np.random.default_rng(0).normal(size=300) * np.logspace(-9, 9, 300)
    for mark in ".,":
        texts = [repr(value).replace(".", mark) for value in values.tolist()]
        assert np.array_equal(column(*texts).numbers("x"), values)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("", "it is empty"),
        ("NaN", "missing"),
        ("inf", "not a number"),
        ("1e999", "too large"),
        ("1,234", "ambig"),
    ],
)
def test_faulty_numbers(cell, message):
    with pytest.raises(InputError, match=f"row 2, column x: .*{message}"):
        column("0.5", cell).numbers("x")


@pytest.mark.parametrize("cells", [("950", "1,234"), ("1,050", "1,234"), ("0,5", "1.234")])
def test_a_thousands_mark_is_never_taken_for_a_decimal_one(cells):
    with pytest.raises(InputError, match="is ambiguous"):
        column(*cells).numbers("x")
    assert list(column("0,5", "1,234").numbers("x")) == [0.5, 1.234]


def test_ids_that_look_alike_are_one():
    assert set(column("Ana Gil", "Ana\xa0Gil", "Ana\u202fGil\xa0", "Ana Gil\u200b").texts("x")) == {"Ana Gil"}


def test_an_export_may_repeat_headers_and_end_rows_early(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.csv.zip", "w") as package:
        package.writestr("t.csv", ',1.0,"two\nlines",1.0\na,1,x,0\n"b, c",1\nd,0,y,1\n')
    table = read_grid(tmp_path / "t.csv.zip")
    assert table.headers == ["", "1.0", "two\nlines", "1.0"]
    assert table.frame.to_numpy().tolist() == [list("a1x0"), ["b, c", "1", "", ""], list("d0y1")]
    assert table.where(2).endswith("row 4")


def test_row_names_without_a_header(tmp_path):
    (tmp_path / "t.tsv").write_text("q1\tq2\nann\t1\t0\nbo\t0\t1\n")
    assert read_grid(tmp_path / "t.tsv").headers == ["", "q1", "q2"]


def test_spss_gives_codes_and_their_labels(tmp_path):
    labels = {"variable_value_labels": {"q1": {1: "right", 9: "absent"}}, "column_labels": ["First", None]}
    frame = pd.DataFrame({"q1": [1, 9, 0], "id": ["a", "b", "c"]})
    pyreadstat.write_sav(frame, str(tmp_path / "t.sav"), missing_ranges={"q1": [9]}, **labels)
    table = read_table(tmp_path / "t.sav")
    assert list(table.texts("q1")) == ["1", "", "0"]
    assert (table.value_labels["q1"], table.column_labels) == ({"1": "right", "9": "absent"}, {"q1": "First"})


def test_an_opendocument_sheet(tmp_path):
    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
    rows = ["<table:table-cell/>", text("Bank"), text("item_id") + text("score"), text("007") + number(1.5)]
    rows = "".join(f"<table:table-row>{row}</table:table-row>" for row in [*rows, number(8) + text("x")])
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr(
            "content.xml", f'<office:body><table:table table:name="A">{rows}</table:table></office:body>'
        )
    table = read_table(tmp_path / "t.ods", known=KNOWN)
    assert list(table.texts("item_id")) == ["007", "8"]
    with pytest.raises(InputError, match="row 5, column score: 'x'"):
        table.numbers("score")


@pytest.mark.parametrize("shape", ["[%s,\n%s]", '{"name": "A", "items": [%s, %s]}', "[[%s, %s]]", "%s\n%s\n"])
def test_shapes_of_json(read, shape):
    assert list(read(shape % ('{"word": "a"}', '{"word": "b"}'), "t.json").texts("word")) == ["a", "b"]


def test_flags():
    flags = column("1", "FALSE", True, " true", "0,5", "", "WAHR", 0.0).flags("x", allow_blank=True)
    np.testing.assert_array_equal(flags, [1, 0, 1, 1, 0.5, np.nan, 1, 0])
    for cell in ("2", "-1", "B"):
        with pytest.raises(InputError, match=f"row 3, column x: '{cell}' is not a score"):
            column("1", "1", cell).flags("x")


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.000Z",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%m/%d/%y %H:%M",
        "%d.%m.%Y %H:%M",
        "%d %b %Y %H:%M",
        "%d-%b-%y %H:%M",
        "%B %d, %Y %I:%M %p",
        "%Y年%m月%d日 %H:%M",
    ],
)
def test_spellings_of_times(spelling):
    times = [datetime.datetime(2024, 2, 1, 14, 30), datetime.datetime(2023, 12, 31, 9, 5)]
    assert column(*(time.strftime(spelling) for time in times)).times("x").tolist() == times


@pytest.mark.parametrize(
    "cell",
    ["2024-01-31T13:00:00+01:00", 1706702400, 1706702400000, "45322.5", pd.Timestamp("2024-01-31 12:00")],
)
def test_zones_and_counts_as_times(cell):
    assert column(cell, None).times("x", allow_blank=True).tolist() == [
        datetime.datetime(2024, 1, 31, 12),
        None,
    ]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/01/2024", "01/02/2024"], "the day or the month could be first"),
        (["13/01/2024", "01/14/2024"], "other rows have the day first"),
        (["2024-01-31", "10:30"], "not a date"),
        (["2024-01-31", "2024-02-30"], "not a date"),
        (["2024-01-31", "2024-13-02"], "not a date"),
        (["2024-01-31", ""], "it is empty"),
    ],
)
def test_faulty_times(cells, message):
    with pytest.raises(InputError, match=f"row 2, column x: .*{message}"):
        column(*cells).times("x")


def test_reading_imports_no_model_library():
    heavy = "{'torch', 'transformers', 'datasets'} & set(sys.modules)"
    code = f"import sys, modeling_qde.files, dataset_scripts; assert not {heavy}"
    subprocess.run([sys.executable, "-c", code], check=True)
