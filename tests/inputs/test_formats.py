"""What is particular to each format, and to archives and folders."""

import bz2
import gzip
import io
import json
import lzma
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from metricspace.errors import InputError, TooLargeError
from metricspace.inputs.formats import json_lines
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.loading import load_table
from tests.inputs.swollen_files import SHARED_ROW, archive, parquet, repeated, workbook

NOTES = ['a "b", c', "two\nlines\n\nand more", "é😀", '"},{"', "back\\", "[[", "plain"] * 3
FRAME = pd.DataFrame({"n": np.arange(len(NOTES)) + 0.5, "note": NOTES})


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(json_lines, "_BATCH_BYTES", 61)

    def load(content, **limits):
        (tmp_path / "p").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_table(tmp_path / "p", limits=Limits(**limits))

    return load


def saved(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        FRAME.to_csv(index=False),
        FRAME.to_csv(index=False).replace("\n", "\r\r\n").encode("utf-16"),
        FRAME.to_json(orient="records", lines=True),
        FRAME.to_json(orient="records", indent=1, force_ascii=False),
        saved(np.rec.fromarrays([FRAME["n"], np.array(NOTES)], names=list(FRAME))),
    ],
    ids=["csv", "utf-16", "json lines", "json array", "npy"],
)
def test_every_cell_comes_through(load, content):
    assert load(content).frame().to_dict("list") == FRAME.to_dict("list")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f8", ">f4", "<f2", ">i2"])
def test_a_matrix_keeps_its_rows_however_it_is_stored(load, order, dtype):
    matrix = np.arange(30).reshape(10, 3)
    content = saved(matrix.astype(dtype, order=order))
    assert load(content).frame().to_numpy().tolist() == matrix.tolist()
    assert load(archive({"p.npy": [content]})).columns["p"].to_pylist() == matrix.tolist()


def test_a_stray_quotation_mark_opens_no_cell(load):
    table = load("n,size\n" + '1,5" disk\n2,"a\nb"\n' * 9)
    assert table.text("size").tolist() == ['5" disk', "a\nb"] * 9
    assert table.lines[-2:].tolist() == [26, 27]


def test_a_key_that_comes_late_is_blank_above(load):
    table = load('{"a": 1}\n' * 20 + '{"b": 2}\n' + '{"a": 3}\n' * 20)
    assert table.head(41) == [["1", ""]] * 20 + [["", "2"]] + [["3", ""]] * 20


DEEP = '{"a": ' + "[" * 999_999 + "]" * 999_999 + "}"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a,b\n" + '1,"x\ny"\n# remark\n' * 20 + "1,2,3\n", "line 62: 3 cells"),
        ("[\n" + '{"a": 1},\n' * 20 + '{"a": }]', "line 22: this is not valid JSON"),
        ("[\n" + '{"a": 1},\n' * 20, "not valid JSON"),
        ('{"a": 1}\n' * 20 + DEEP, "the JSON is nested too deeply"),
        (f"[{DEEP}]", "nested too deeply"),
        ('{"\\ud800": 1}', "not valid Unicode"),
        (gzip.compress(saved(np.arange(999.0)), 0).replace(b"\xf0?", b"\xf1?"), "damaged"),
        (archive({"a.npy": [saved(np.arange(999.0))]}, 0).replace(b"\xf0?", b"\xf1?"), "damaged"),
        (workbook([b"<row><c><v>1</c></row>"]), "damaged"),
    ],
    ids=range(9),
)
def test_a_fault_far_down_is_named(load, content, words):
    with pytest.raises(InputError, match=words):
        load(content)


def test_bytes_that_are_not_utf8_are_text_all_the_same(load):
    assert load(saved(np.array([b"a", b"\xff"]))).head(2) == [["a"], ["\ufffd"]]


@pytest.mark.parametrize(
    "write",
    [lambda frame: frame.to_csv(index=False), lambda frame: json.dumps(frame.to_dict("records"))],
)
def test_numbers_do_not_count_as_text(tmp_path, write):
    numbers = pd.DataFrame({"a": np.random.default_rng(0).random(9_000)})
    (path := tmp_path / "p").write_text(write(numbers))
    assert len(load_table(path, limits=Limits(text_mb=0.1))) == 9_000
    path.write_text(write("x" + numbers.astype(str)))
    with pytest.raises(TooLargeError, match="of text"):
        load_table(path, limits=Limits(text_mb=0.1))


def test_a_shared_string_counts_once_for_each_use(load):
    for make in (
        lambda text: workbook([SHARED_ROW] * 100, [text]),
        lambda text: parquet({"a": repeated(text, 100)}),
    ):
        assert len(load(make("x" * 1_000), text_mb=1)) == 100
        with pytest.raises(TooLargeError):
            load(make("x" * 30_000), text_mb=1)


def test_a_column_of_images_is_never_read(load):
    images = pa.array([{"bytes": bytes(10**5), "path": "a.png"}] * 20)
    assert load(parquet({"image": images}), text_mb=1).names == ["label", "score", "image"]


def test_uuids_and_128_bit_integers_are_text(load):
    ids = [uuid.UUID(int=7), uuid.UUID(int=2**127 + 5)]
    table = load(parquet({"id": pa.array([each.bytes for each in ids], pa.uuid())}))
    assert table.text("id").tolist() == list(map(str, ids))

    frame = pl.DataFrame({"id": pl.Series([-3, None, 2**100], dtype=pl.Int128), "p": [0.5] * 3})
    frame.write_parquet(content := io.BytesIO())
    assert load(content.getvalue()).head(3) == [["-3", "0.5"], ["", "0.5"], [str(2**100), "0.5"]]


def test_a_folder_of_parquet_parts_is_one_table_zipped_or_not(load, tmp_path):
    files = {"_SUCCESS": b"", "fold=a%20b/.part.2.parquet.crc": b"crc"}
    for number in (10, 2):
        files[f"fold=a%20b/part.{number}.parquet"] = pd.DataFrame({"n": [number]}).to_parquet()
    (tmp_path / "out" / "fold=a%20b").mkdir(parents=True)
    for name, content in files.items():
        (tmp_path / "out" / name).write_bytes(content)
    zipped = archive({f"out/{name}": [content] for name, content in files.items()})
    for table in (load_table(tmp_path / "out"), load(zipped)):
        assert table.frame().to_dict("list") == {"n": [2, 10], "fold": ["a b", "a b"]}

    (tmp_path / "out" / "other.parquet").write_bytes(FRAME.to_parquet())
    with pytest.raises(InputError, match="holds different tables"):
        load_table(tmp_path / "out")
    (tmp_path / "out" / "notes.txt").write_text("a")
    with pytest.raises(InputError, match="is not a Parquet file"):
        load_table(tmp_path / "out")


ODS = """<office:document-content><office:body><office:spreadsheet><table:table table:name="s">
<table:table-row><table:table-cell office:value-type="string"><text:p>p</text:p></table:table-cell>\
</table:table-row><table:table-row><table:table-cell office:value-type="float" office:value="0.5"/>\
</table:table-row></table:table></office:spreadsheet></office:body></office:document-content>"""


@pytest.mark.parametrize(
    "content",
    [
        archive({"d/.DS_Store": [b"\0"], "__MACOSX/d/._p.csv": [b"\0"], "d/p.csv": [b"p\n0.5"]}),
        archive({"p.csv": [b"p\n0.5"]}, method=12),
        bz2.compress(b"p\n0.5"),
        lzma.compress(b"p\n0.5"),
        archive(
            {
                "mimetype": [b"application/vnd.oasis.opendocument.spreadsheet"],
                "META-INF/manifest.xml": [b"<manifest:manifest/>"],
                "content.xml": [ODS.encode()],
            }
        ),
    ],
    ids=["zip from macOS", "zip with bzip2", "bzip2", "xz", "ods"],
)
def test_other_containers(load, content):
    assert load(content).frame().to_dict("list") == {"p": [0.5]}
