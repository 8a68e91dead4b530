"""Feed the readers damaged files of every format: python -m benchmarks.fuzzing [MINUTES [SEED]]

A finding is an error other than a refusal, a warning, or more than 5 CPU seconds or 1.5 GB outside
the guarded process. The first file of each kind is kept in a folder, whose name is printed first:
after a crash, its file "current" is the cause. Linux only.
"""

import gzip
import io
import itertools
import random
import re
import resource
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from metricspace.errors import InputError
from metricspace.inputs.alignment import as_new_problem
from metricspace.inputs.formats.limits import DEFAULT_LIMITS
from metricspace.inputs.formats.loading import load_table
from metricspace.inputs.hierarchy_file import read_hierarchy
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.predictions import read_predictions
from metricspace.inputs.score_tables.columns import understand_columns
from metricspace.inputs.score_tables.reading import read_score_table
from tests.capped import peak_bytes
from tests.inputs.swollen_files import SHARED_ROW, archive, lists, parquet, workbook
from tests.inputs.test_fuzzing import HEADERS, ODD_CELLS, PIECES, invented
from tests.inputs.test_loading import SAME_TABLE
from tests.inputs.test_multiclass import CALLS, PROBABILITIES, SURE, P, T, Y, spread
from tests.multiclass import CLASSES

FIXTURES = Path(__file__).parents[1] / "tests" / "fixtures"
NUMBERS = [b"0", b"-1", b"255", b"65536", b"2147483648", b"99999999999999999999", b"1e999", b"nan"]
ODD = [*PIECES, *NUMBERS, b"\xff\xff\xff\xff\x07", b"\\ud800", b"\\", b"[" * 970, b'""', b"null"]
MULTICLASS = [
    *PROBABILITIES.values(),
    {"y_true": Y, "y_pred": CALLS},
    {"true_label": Y, "label": CALLS, "score": SURE},
    {"label": Y, **spread("rf_{}"), "rf_pred": CALLS, **spread("net_{}"), "gpt_pred": CALLS},
    {
        "model": ["a", "b"] * 75,
        "id": np.arange(150) // 2,
        "label": Y[:75].repeat(2),
        **spread("{}"),
    },
]
ODD_VECTORS = [None, [], [0.5], [None] * 5, [np.nan] * 5, [np.inf] * 5, [1e308] * 5, [0.0] * 5]
OPTIONS = [{"drop_missing": True}, {"classes": CLASSES}, {"positive": "cat"}, {"label": "label"}]


def saved(save, *arrays, **named):
    save(content := io.BytesIO(), *arrays, **named)
    return content.getvalue()


def samples():
    """Sound files, by format."""
    p = np.random.default_rng(0).dirichlet([1, 1], 12)
    labels, words = np.arange(12) % 2, np.array(["cat", "dog", "é"] * 4)
    typed = {
        "id": pa.array(map(str, range(12))),
        "kind": pa.array(words).dictionary_encode(),
        "when": pa.array(np.arange(12).astype("M8[s]")),
        "flag": pa.array([True, None, False] * 4),
        "p": lists(p.ravel(), 12),
        "fixed": pa.FixedSizeListArray.from_arrays(p.ravel(), 2),
        "records": pa.array([[{"label": "cat", "score": 0.5}]] * 12),
    }
    ways = [{}, {"store_schema": False, "row_group_size": 5}, {"data_page_version": "2.0"}]
    ways.append({"use_dictionary": False, "column_encoding": {"id": "DELTA_BYTE_ARRAY"}})
    arrays = [p, np.asfortranarray(p), p.astype(">f4"), np.rec.fromarrays([labels, p[:, 0], words])]
    frame = pd.DataFrame({"label": labels, "p": p.tolist(), "note": ['a,"}\n\\'] * 12})
    files = [path for path in sorted(FIXTURES.glob("*/*")) if "workspace" not in path.parent.name]
    texts = [path.read_bytes()[:20_000] for path in files if path.is_file()]
    forms = [form.encode() if isinstance(form, str) else form for form in SAME_TABLE.values()]
    return {
        "text": [*texts, *forms, *[frame.to_csv().encode()] * 20],
        "json": [frame.to_json(orient="records", lines=each).encode() for each in (True, False)],
        "parquet": [parquet(typed, compression="none", **way) for way in ways],
        "workbook": [
            SAME_TABLE["workbook with a title and notes"],
            workbook([SHARED_ROW] * 4, "x"),
        ],
        "npy": [saved(np.save, array) for array in arrays],
        "npz": [
            saved(np.savez, label=labels, p=p, id=words.astype("U3"), when=labels.astype("M8[D]")),
            saved(np.savez, y=T[:30], logits=np.log(P[:30]).astype(np.float32)),
        ],
        "hierarchy": [
            b"pet,cat\npet,dog\nwild,fox\nplant,oak\nplant,rose\n",
            b"child,parent\ncat,pet\ndog,pet\npet,animal\nfox,animal\noak,plant\nrose,plant\n",
        ],
    }


def mutated(data, chance):
    """Damage inside an archive's member too, where its checksum would otherwise end the reading."""
    if data.startswith(b"PK") and chance.random() < 0.8:
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as original:
            members = {name: [original.read(name)] for name in original.namelist()}
            pieces = chance.choice(list(members.values()))
            pieces[0] = mutated(pieces[0], chance)
            return archive(members)
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 1, 2, 4])):
        at = chance.randint(0, min(len(data), chance.choice([130, 10**6, 10**6])))
        way = chance.randrange(5)
        if way == 0:
            data[at : at + 1] = chance.randbytes(1)
        elif way == 1:
            piece = chance.choice(ODD)
            data[at : at + chance.choice([0, 1, len(piece)])] = piece
        elif way == 2 and (number := re.compile(rb"\d+").search(bytes(data), at)):
            data[number.start() : number.end()] = chance.choice(NUMBERS)
        elif way == 3:
            data[at:at] = data[at : at + chance.randint(1, 60)] * chance.choice([1, 2, 200])
        else:
            del data[at : at + chance.choice([1, 1, 8, 10**6])]
    return bytes(data)


def multiclass_file(chance):
    """A sound table with a few columns or cells changed, in any format that can hold it."""
    frame = pd.DataFrame(chance.choice(MULTICLASS)).head(chance.choice([1, 3, 12, 40, 40, 150]))
    for _ in range(chance.randint(0, 3)):
        name, other = chance.choice(frame.columns), pd.DataFrame(chance.choice(MULTICLASS))
        way = chance.randrange(6)
        if way == 0 and len(frame.columns) > 1:
            del frame[name]
        elif way == 1:
            frame[chance.choice([*HEADERS, *other])] = frame.pop(name)
        elif way == 2:
            new = chance.choice(other.columns)
            frame[chance.choice([name, new])] = other[new]
        else:
            cells = frame[name].tolist()
            odd = ODD_CELLS if isinstance(cells[0], str) else [None, -1, 0, 7, 1e308, -np.inf]
            value = chance.choice(ODD_VECTORS if np.ndim(cells[0]) else odd)
            for row in chance.choice([range(len(cells)), [chance.randrange(len(cells))], [0]]):
                cells[row] = value
            frame[name] = cells
    text = frame.to_csv(index=False) if chance.random() < 0.6 else frame.to_json(orient="records")
    if chance.random() < 0.4:
        with suppress(pa.ArrowException):
            return frame.to_parquet()
    return mutated(text.encode(), chance) if chance.random() < 0.3 else text.encode()


def try_file(path, options):
    """Whether it was read."""
    started, table = time.process_time(), None
    with suppress(InputError):
        table = load_table(path)
    if table is not None:
        table.head(len(table))
        with suppress(InputError):
            as_new_problem(file := read_predictions(table, options))
            assert len(file.scores) == len(set(file.names)), "a model without a name"
            given = ~np.isnan(file.scores).all(axis=1) if file.classes else np.isfinite(file.scores)
            assert given.all(), "a row without a score"
        with suppress(InputError):
            read_score_table(table, understand_columns(table), DEFAULT_LIMITS)
        with suppress(InputError):
            read_hierarchy(table, CLASSES)
    assert time.process_time() - started < 5, "slow"
    if peak_bytes("self") > 1.5e9:
        Path("/proc/self/clear_refs").write_text("5")  # forgets the peak
        raise MemoryError
    return table is not None


def main(minutes=20, first_seed=0):
    resource.setrlimit(resource.RLIMIT_AS, (8 * 2**30,) * 2)
    warnings.simplefilter("error")
    warnings.filterwarnings("ignore", ".*created on Python 2")  # NumPy reads it all the same
    print(folder := Path(tempfile.mkdtemp(prefix="fuzzing-")), flush=True)
    sound, tried, read, findings = samples(), Counter(), Counter(), Counter()
    end = time.monotonic() + 60 * minutes
    for seed in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(first_seed)):
        chance = random.Random(seed)
        kind = chance.choice([*sound, "text", "invented", *["classes"] * 3])
        make = {"invented": invented, "classes": multiclass_file}.get(kind)
        data = make(chance) if make else mutated(chance.choice(sound[kind]), chance)
        options = ReadingOptions(**chance.choice([*OPTIONS, *[{}] * 6]))
        (path := folder / "current").write_bytes(gzip.compress(data) if seed % 9 == 0 else data)
        tried[kind] += 1
        try:
            read[kind] += try_file(path, options)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            last = [frame for frame in frames if str(FIXTURES.parents[1]) in frame.filename][-1]
            place = (kind, type(error).__name__, Path(last.filename).name, last.lineno)
            if place not in findings:
                print(path.rename(folder / str(seed)).name, *place, str(error)[:150], flush=True)
            findings[place] += 1
    for kind, count in tried.items():
        print(f"{kind:10}{count:8,} tried{read[kind]:8,} read")
    print(f"{findings.total()} findings of {len(findings)} kinds, {time.process_time():.0f} CPU s")
    sys.exit(bool(findings))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
