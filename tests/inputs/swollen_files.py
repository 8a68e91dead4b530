"""Small files that expand to gigabytes, each made without holding what it expands to."""

import gzip
import io
import struct
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.lib import format as npy

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def repeated(value, rows):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [value])


def parquet(columns, **options):
    rows = len(next(iter(columns.values())))
    table = pa.table({"label": np.arange(rows) % 2, "score": np.arange(rows) % 8 / 8, **columns})
    pq.write_table(table, content := io.BytesIO(), **{"compression": "zstd", **options})
    return content.getvalue()


def gzipped(start, middle, times, end=b""):
    """Gzip files can be joined, so the middle is compressed only once."""
    return gzip.compress(start) + gzip.compress(middle) * times + gzip.compress(end)


def archive(members, method=zipfile.ZIP_DEFLATED):
    """Each member is a list of its pieces."""
    with zipfile.ZipFile(content := io.BytesIO(), "w", method, compresslevel=1) as target:
        for name, pieces in members.items():
            with target.open(name, "w") as member:
                member.writelines(pieces)
    return content.getvalue()


def workbook(rows, strings=(), method=zipfile.ZIP_DEFLATED, claimed=0, sheet="worksheets/s.xml"):
    """`rows` are pieces of a sheet's XML."""
    sheets = '<sheets><sheet name="s" sheetId="1" r:id="a"/></sheets>'
    link = '<Relationships><Relationship Id="a" Type="{}/{}" Target="{}"/></Relationships>'.format
    table = "".join(f"<si><t>{text}</t></si>" for text in strings)
    parts = {
        "_rels/.rels": link(RELATIONS, "officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{RELATIONS}">{sheets}</workbook>',
        "xl/_rels/workbook.xml.rels": link(RELATIONS, "worksheet", sheet),
        "xl/sharedStrings.xml": f'<sst {MAIN} uniqueCount="{claimed}">{table}</sst>',
    }
    members = {name: [text.encode()] for name, text in parts.items()}
    start, end = f"<worksheet {MAIN}><sheetData>".encode(), b"</sheetData></worksheet>"
    return archive(members | {f"xl/{sheet}": [start, *rows, end]}, method)


def npy_header(shape, dtype):
    described = {"shape": shape, "descr": dtype, "fortran_order": False}
    npy.write_array_header_1_0(header := io.BytesIO(), described)
    return header.getvalue()


def long_prefixes():
    """Each value is stored as the one before it, and nothing more."""
    piece = pa.table({"note": pa.repeat("x" * 30_000, 4_000)})
    options = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    with pq.ParquetWriter(content := io.BytesIO(), piece.schema, **options) as writer:
        for _ in range(15):
            writer.write_table(piece)
    return content.getvalue()


def footer_of_empty_chunks():
    # Twenty row groups, each a list of a million structs that hold one field.
    group = b"\x19\xfc\xc0\x84\x3d" + b"\x26\x00\x00" * 1_000_000 + b"\x00"
    footer = b"\x49\xfc\x14" + group * 20 + b"\x00"
    return gzip.compress(b"PAR1\x00" + footer + struct.pack("<I", len(footer)) + b"PAR1", 1)


def lists(values, rows):
    return pa.ListArray.from_arrays(np.linspace(0, len(values), rows + 1, dtype=np.int32), values)


def record_with(name, rows):
    return pa.StructArray.from_arrays([np.zeros(rows)], [name])


SHARED_ROW = b'<row><c><v>1</v></c><c t="s"><v>0</v></c></row>'
WIDE_HEADER = ",".join(f"m{number}" for number in range(1_000)).encode() + b"\n"
MANY_KEYS = b"{%b}\n" % b",".join(b'"k%d":1' % number for number in range(10_000))

SWOLLEN = {
    "parquet with unused dictionary columns": lambda: parquet(
        dict.fromkeys("abcd", repeated("x" * 1_000, 2_000_000))
    ),
    "parquet of one long string": lambda: parquet(
        {"note": repeated("x" * 200_000, 30_000)}, store_schema=False
    ),
    "parquet of a few huge cells": lambda: parquet({"note": repeated("😀" + "x" * 10**7, 28)}),
    "parquet of shared prefixes": long_prefixes,
    "parquet of long strings in records": lambda: parquet(
        {
            "p": lists(
                pa.StructArray.from_arrays(
                    [repeated("x" * 200_000, 30_000), np.zeros(30_000)], ["label", "score"]
                ),
                2,
            )
        },
        store_schema=False,
    ),
    "parquet of records with a long name": lambda: parquet({"p": record_with("x" * 9_999, 10**6)}),
    "parquet of long lists": lambda: parquet(
        {"p": pa.chunked_array([lists(np.zeros(10**6, np.int8), 1)] * 130)}, row_group_size=9
    ),
    "parquet of many flags": lambda: parquet(
        dict.fromkeys(map(str, range(22)), pa.repeat(False, 5 * 10**6))
    ),
    "parquet with a swollen footer": footer_of_empty_chunks,
    "workbook of one shared string": lambda: workbook([SHARED_ROW] * 200_000, ["x" * 32_000]),
    "workbook of one shared string, as Excel writes it": lambda: workbook(
        [b'<row r="%d"><c r="A%d" t="s"><v>0</v></c></row>' % (n, n) for n in range(1, 200_000)],
        ["x" * 32_000],
    ),
    "workbook with a far corner, oddly written": lambda: workbook(
        [SHARED_ROW, b"<row><c t='n' r='xfd1048576'><v>1</v></c></row>"], ["x"], sheet="s.xml"
    ),
    "workbook that announces many strings": lambda: workbook([SHARED_ROW], ["x"], claimed=10**11),
    "json array of 17 million records": lambda: gzipped(
        b"[", b'{"label":1,"score":0.5},' * 10**5, 170, b'{"label":0,"score":0.1}]'
    ),
    "json of one endless record": lambda: gzipped(b'{"a":[', b"[]," * 10**6, 300, b"1]}"),
    "json array of one endless record": lambda: gzipped(b'[{"a":[', b"[]," * 10**6, 300, b"1]}]"),
    "json of empty records": lambda: gzipped(MANY_KEYS, b"{}\n" * 11_000, 1),
    "json of blank lines": lambda: gzipped(b'{"a":1}', b"\n" * 10**6, 200),
    "csv of long text": lambda: gzipped(
        b"a,b\r\n", ("1,😀" + "x" * 9_999 + "\r\n").encode() * 99, 999
    ),
    "csv of blank lines": lambda: gzipped(WIDE_HEADER + WIDE_HEADER, b"\n" * 230_000, 1),
    "csv past a gigabyte": lambda: gzipped(b"a,b\n", b"1,0.5\n" * 10**6, 2_000),
    "csv of calls among many classes": lambda: gzipped(
        b"y_true,y_pred\n", b"".join(b"c%d,c%d\n" % (k, k) for k in range(1_000)) * 10, 100
    ),
    "npz of many matrices": lambda: archive(
        {f"{name}.npy": [npy_header((10**6, 100), "|i1"), *[bytes(10**6)] * 100] for name in "ab"}
    ),
    "npy of dates": lambda: gzipped(npy_header((5 * 10**6, 20), "<M8[ns]"), bytes(10**6), 800),
    "npy of one long string": lambda: gzipped(npy_header((1,), "|S999000000"), b"x" * 10**6, 999),
    "zip of countless files": lambda: gzipped(b"PK\x03\x04", b"PK\x01\x02".ljust(47) * 10**4, 500),
}
