"""Files are read a block at a time. Where a block ends must not matter."""

import gzip
import io
import json
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from metricspace.errors import InputError, TooLargeError
from metricspace.inputs.formats import delimited, encoding, json_lines, numpy_files, workbook_size
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.loading import load_table
from tests.inputs.swollen_files import SHARED_ROW, archive, parquet, repeated, workbook

NOTES = ['a "b", c', "two\nlines\n\nand more", "é😀", '"},{"', "back\\", "[[", "plain"] * 3
FRAME = pd.DataFrame({"n": np.arange(len(NOTES)) + 0.5, "note": NOTES})


@pytest.fixture(params=[5, 61])
def load(request, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CELLS", request.param)
    monkeypatch.setattr(encoding, "_CHUNK_BYTES", request.param)
    monkeypatch.setattr(json_lines, "_BATCH_BYTES", request.param)
    monkeypatch.setattr(json_lines, "_BATCH_RECORDS", 0)
    monkeypatch.setattr(numpy_files, "_SLAB_BYTES", request.param)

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


DEEP = '{"a": ' + "[" * 970 + "]" * 970 + "}"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a,b\n" + '1,"x\ny"\n# remark\n' * 20 + "1,2,3\n", "line 62: 3 cells"),
        ("[\n" + '{"a": 1},\n' * 20 + '{"a": }]', "line 22: this is not valid JSON"),
        ("[\n" + '{"a": 1},\n' * 20, "not valid JSON"),
        ('{"a": 1}\n' * 20 + DEEP, "line 21: the JSON is nested too deeply"),
        (f"[{DEEP}]", "nested too deeply"),
        ('{"\\ud800": 1}', "not valid Unicode"),
        (gzip.compress(saved(np.arange(999.0)), 0).replace(b"\xf0?", b"\xf1?"), "damaged"),
        (archive({"a.npy": [saved(np.arange(999.0))]}, 0).replace(b"\xf0?", b"\xf1?"), "damaged"),
        (archive({"a": [b"1,2"]}, method=12), "unusual kind"),
        (workbook([b"<row><c><v>1</c></row>"]), "damaged"),
    ],
    ids=range(10),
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
    strings = ["x" * 1_000, "y" * 30_000]
    assert len(load(workbook([SHARED_ROW] * 100, strings), unpacked_mb=1)) == 100
    assert len(load(parquet({"a": repeated(strings[0], 100)}), text_mb=1)) == 100
    with pytest.raises(TooLargeError):
        load(workbook([SHARED_ROW] * 100, strings[::-1]), unpacked_mb=1)
    with pytest.raises(TooLargeError):
        load(parquet({"a": repeated(strings[1], 100)}), text_mb=1)


def test_a_column_of_images_is_never_read(load):
    images = pa.array([{"bytes": bytes(10**5), "path": "a.png"}] * 20)
    assert load(parquet({"image": images}), text_mb=1).names == ["label", "score", "image"]


@pytest.mark.parametrize("chunk", [7, 150, 10**6])
def test_plain_rows_of_a_workbook_count_as_they_would_when_parsed(monkeypatch, chunk):
    row = (
        '<row r="{0}" spans="1:3"><c r="A{0}" t="s"><v>{0}</v></c><c r="B{0}" s="1"><v>-1.5E-3</v>'
        '</c><c r="{1}{0}" t="n"><v>1</v></c><c r="XFD{0}" s="2"/></row>'
    ).format
    odd = '<row><c t="str"><v>a</v></c></row>'
    rows = [row(1, "C"), row(2, "AB"), odd, f"<!--{row(9999, 'ZZ')}-->", row(70, "D"), odd]
    sheet = f"<worksheet><sheetData>{''.join(rows)}</sheetData></worksheet>".encode()

    def counted():
        part = workbook_size._Part()
        for start in range(0, len(sheet), chunk):
            part.feed(sheet[start : start + chunk])
        part.finish()
        return part.rows, part.columns, list(part.string_uses), part.memory

    in_bulk = counted()
    assert in_bulk[:3] == (71, 28, [1, 2, 70])
    assert len(workbook_size._PLAIN_ROWS.findall(sheet)) == 3
    monkeypatch.setattr(workbook_size, "_PLAIN_ROWS", re.compile(b"(?!)"))
    assert counted() == in_bulk
