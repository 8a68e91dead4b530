import gzip
import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from metricspace.errors import InputError, TooLargeError
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.loading import load_table, table_from_frame
from metricspace.inputs.questions import Question

CLEAN = "label,score\n1,0.75\n0,0.125\n1,0.5\n0,0.25\n"
FRAME = pd.DataFrame({"label": [1, 0, 1, 0], "score": [0.75, 0.125, 0.5, 0.25]})


@pytest.fixture
def load(tmp_path):
    def load(content, **options):
        path = tmp_path / "file"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_table(path, name="p.csv", **options)

    return load


def workbook(corner="A1", **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for down, row in enumerate(rows):
            for across, value in enumerate(row):
                sheet[corner].offset(down, across).value = value
    book.save(content := io.BytesIO())
    return content.getvalue()


def zipped(**files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


ROWS = [list(FRAME), *FRAME.to_numpy().tolist()]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAME_TABLE = {
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "doubled carriage returns": CLEAN.replace("\n", "\r\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\n") + "   \n,\n,,,\n",
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": "  " + CLEAN.replace(",", "    ").replace("\n", " \t\n  "),
    "space after the comma": CLEAN.replace(",", ", "),
    "quoted, with spaces": '"' + CLEAN.strip().replace(",", '", "').replace("\n", '"\n"') + '"',
    "decimal commas": GERMAN,
    "decimal commas between spaces": GERMAN.replace(";", " "),
    "quoted decimal commas": 'label,score\n1,"0,75"\n0,"0,125"\n1,"0,5"\n0,"0,25"\n',
    "percent": "label,score\n1,75%\n0,12.5 %\n1,50%\n0,25%\n",
    "full-width digits": CLEAN.replace("0.75", "\uff10.\uff17\uff15"),
    "excel's separator line": "sep=;\n" + GERMAN,
    "title": "Predictions, second try\n\n" + CLEAN,
    "title of known words": "Model predictions\n" + CLEAN.replace(",", " "),
    "export details": "Exported,2024-01-01\nRows,4\n\n" + CLEAN,
    "group names above": "Truth,\n" + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "numpy header": "# " + CLEAN.replace(",", " "),
    "separator after each row": CLEAN.replace("\n", ",\n"),
    "separator after the values only": CLEAN.replace("5\n", "5,\n"),
    "separator after the header only": CLEAN.replace("score", "score,"),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "gzip": gzip.compress(GERMAN.encode()),
    "zip": zipped(inner=CLEAN),
    "parquet": FRAME.astype({"score": "float32"}).to_parquet(),
    "json lines": FRAME.to_json(orient="records", lines=True),
    "json array": json.dumps(FRAME.to_dict("records"), indent=1),
    "workbook": workbook(one=ROWS),
    "workbook with a title and notes": workbook("C5", notes=[["Hi"]], one=[["Title"], [], *ROWS]),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_gives_the_same_table(load, form):
    assert load(SAME_TABLE[form]).frame().to_dict("list") == FRAME.to_dict("list")


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ("Title\n\na,b\n1,2\n\n  \n3,4\n# remark\n5,6\n", [4, 7, 9]),
        ('a,b\n1,"two\nlines"\n2,x\n', [2, 4]),
        ('{"a": 1}\n\n{"a": 2}\n', [1, 3]),
        (workbook("B3", one=ROWS), [4, 5, 6, 7]),
    ],
)
def test_rows_know_their_lines(load, content, lines):
    assert load(content).lines.tolist() == lines


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("1 0.5\n0 0.2\n", ["column 1", "column 2"], 2),
        ("yes,0.5\nno,0.2\nno,0.1\n", ["column 1", "column 2"], 3),
        ("target,0.5\ndecoy,0.2\ntarget,0.1\n", ["column 1", "column 2"], 3),
        ("0,1\n1,0.2\n0,0\n", ["column 1", "column 2"], 3),
        ("no,oops\nyes,0.2\nno,0.1\nyes,0.3\n", ["column 1", "column 2"], 4),
        ("0,1\n0.8,0.2\n0.4,0.6\n", ["0", "1"], 2),
        ("label,0,1\nno,0.8,0.2\nyes,0.4,0.6\n", ["label", "0", "1"], 2),
        ('"obs" "prob"\n"1" 0 0.2\n"2" 1 0.6\n', ["column 1", "obs", "prob"], 2),
        ("a,a\n1,2\n", ["a", "a (column 2)"], 1),
        ("my score\n0,25\n0,5\n1\n0,75\n", ["my score"], 4),
        (
            "age,ward,town\n51.5,north,town 0\n,south,town 1\n7,west,town 0\n",
            ["age", "ward", "town"],
            3,
        ),
        ("when,my p\n2024-01-01 12:00,0.5\n2024-01-02 13:00,0.2\n", ["when", "my p"], 2),
        ("name\tparams\nrf\t{a: 1, b: 2}\nnb\t{a: 3, b: 4}\n", ["name", "params"], 2),
        ("Ann Lee,0.5\nBo Chen,0.2\n", ["column 1", "column 2"], 2),
        ("1 0,5\n0 0,25\n", ["column 1", "column 2"], 2),
        (FRAME.iloc[[2, 0, 1]].to_parquet(), ["column 1", "label", "score"], 3),
        ("city,kind\nRome,old\nOslo,cold\n", ["city", "kind"], 2),
        ("name,gain\nrf,oops\nknn,0.3\nsvm,0.4\nnb,0.1\n", ["name", "gain"], 4),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_headers(load, content, names, rows):
    table = load(content)
    assert (table.names, len(table)) == (names, rows)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["gekündigt", "résilié"]),
        ("cp1252", ["0.8 ± 0.1", "R²"]),
        ("cp1251", ["здоровый человек", "больной пациент"]),
        ("gb18030", ["阳性", "阴性"]),
    ],
)
def test_legacy_encodings(load, encoding, words):
    content = "label,score\n" + f"{words[0]},0.5\n{words[1]},0.2\n" * 20
    assert load(content.encode(encoding)).text("label")[:2].tolist() == words


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["+1", "−2", ".5", "1E-3", "NA", "", "#DIV/0!"], [1, -2, 0.5, 0.001, *[np.nan] * 3]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "0.5"], [1234, 0.5]),
        (["1.234,5", "2,5"], [1234.5, 2.5]),
        (["28,76%", "1%"], [0.2876, 0.01]),
    ],
)
def test_numbers(load, cells, values):
    table = load("id;x\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells)))
    np.testing.assert_array_equal(table.numbers("x"), values)


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["7", "1,234"], 'line 3: "x" is "1,234", whose mark may be'),
        (["0,5", "1.234"], 'line 3: "x" is "1.234", whose mark may be'),
        (["0.5", "about 0.2"], 'line 3: "x" is "about 0.2", which is not a number'),
    ],
)
def test_unreadable_numbers_are_refused_by_line(load, cells, words):
    with pytest.raises(InputError, match=words):
        load("id;x\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells))).numbers("x")


def test_text_keeps_its_categories_and_loses_its_gaps(load):
    frame = load("n,kind\n1,None\n2,?\nNA,-\n").frame()
    assert frame["kind"].fillna("gap").tolist() == ["None", "gap", "-"]
    assert frame["n"].isna().tolist() == [False, False, True]


def test_long_ids_keep_every_digit(load):
    assert load('{"id": 12345678901234567891}\n').text("id")[0] == "12345678901234567891"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("label,score", "no rows"),
        (CLEAN + "1,0,5\n", 'line 6: 3 cells where the table has 2 columns: "1,0,5"'),
        ('a,b\n1,"x\ny"\n2,z\n3\n', "line 5: 1 cell"),
        ("label,score\n1,0,75\n0,0,25\n", "line 2: 3 cells"),
        ('a,b\n1,x\n2,"y\n3,z\n4,w\n', "line 3: a quotation mark is never closed"),
        ('{"a": 1}\n{"a": \n', "line 2: this is not valid JSON"),
        ('{"a": 1}\n[1]\n', "line 2: this is not a JSON object"),
        ('{"a":' * 10**6, "nested too deeply"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (FRAME.to_parquet()[:-9], "cut short"),
        (workbook(one=ROWS)[:-99], "cut short"),
        (zipped(a=CLEAN, b=CLEAN), "archive"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" * 3, "not a table"),
        (b"\x80\x04\x95abc", "pickle"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(load, content, words):
    with pytest.raises(InputError, match=words):
        load(content)


def test_a_choice_of_sheets_is_asked_for(load):
    content = workbook(first=ROWS, second=ROWS[:4])
    with pytest.raises(Question) as asked:
        load(content)
    assert (asked.value.option, asked.value.choices) == ("sheet", ("first", "second"))
    assert len(load(content, sheet="Second")) == 3


@pytest.mark.parametrize(
    ("content", "limits", "words"),
    [
        (CLEAN, Limits(file_mb=1e-5), "MB per file"),
        (gzip.compress(b"1,0.5\n" * 10**6), Limits(memory_mb=1), "unpacks"),
        (zipped(inner="1,0.5\n" * 10**6), Limits(memory_mb=1), "unpacks"),
        (pd.DataFrame({"a": ["x" * 999] * 9999}).to_parquet(), Limits(text_mb=1), "of text"),
        (CLEAN, Limits(rows=3), "3 rows"),
        (FRAME.to_parquet(), Limits(rows=3), "3 rows"),
        (SAME_TABLE["json lines"], Limits(rows=3), "3 rows"),
        (CLEAN, Limits(cells=7), "7 cells"),
    ],
    ids=lambda value: "",
)
def test_limits(load, content, limits, words):
    with pytest.raises(TooLargeError, match=words):
        load(content, limits=limits)


def test_a_file_at_the_row_limit_is_read(load):
    assert len(load(SAME_TABLE["blank lines"], limits=Limits(rows=4))) == 4


def test_a_value_in_a_sheets_far_corner_is_refused_before_it_fills_memory(load):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(content := io.BytesIO())
    with pytest.raises(TooLargeError, match="cells"):
        load(content.getvalue())


def test_a_frame_is_read_as_its_parquet_file_is(tmp_path):
    frame = pd.DataFrame({"y": [True, False], 0: [0.1, None], "t": ["a", None]}, index=[7, 3])
    frame.rename(columns=str).to_parquet(path := tmp_path / "p.parquet")
    from_file, in_memory = load_table(path), table_from_frame(frame, "frame")
    assert (in_memory.names, in_memory.head(2)) == (from_file.names, from_file.head(2))
    assert table_from_frame(pd.DataFrame({"y": [1, "no"]}), "frame").head(2) == [["1"], ["no"]]
