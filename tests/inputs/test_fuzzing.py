"""The reader may refuse a file. It may never fail in any other way."""

import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from metricspace.errors import InputError
from metricspace.inputs.alignment import align, as_new_problem
from metricspace.inputs.known_rows import KnownRows
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.predictions import load_with_labels, read_predictions

INPUTS = Path(__file__).parents[1] / "fixtures" / "inputs"
SAMPLES = [path.read_bytes() for path in sorted(INPUTS.iterdir())]
SAMPLES.append(pd.read_csv(INPUTS / "long.tsv", sep="\t").to_parquet())
PIECES = [b"", b"\x00", b"\xff", *(text.encode() for text in '\n\r\t ,;|"#%-.e{}[]01é')]
HEADERS = (
    *("", "id", "label", "y", "score", "p0", "p1", "prob_cat", "pred", "model", "split"),
    *("fold", "group", "weight", "patient", "index", "rf", "0", "1", "confidence"),
)
COLUMNS = (
    ("0", "1"),
    ("0", "1", "2"),
    ("0.1", "0.5", "0.9", "0.75"),
    ("0.6", "0.9"),
    ("-1.5", "1e308", "-1e308"),
    ("cat", "dog"),
    ("test", "val", "train"),
    ("test",),
    ("",),
    None,  # counts the rows
)
ODD_CELLS = ("", "NA", "inf", "1e999", "x", "7", "0,5", "5%", "²", '"', "\u0663")
KNOWN = pd.DataFrame(
    {"id": list("012345"), "split": ["validation"] * 2 + ["test"] * 4, "label": [0, 1] * 3}
)
ROUNDS = 250


def damaged(chance):
    data = bytearray(chance.choice(SAMPLES))
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(0, min(len(data), chance.choice([40, 10**6])))
        length = chance.choice([0, 1, 1, 1, 5, 10**6])
        data[start : start + length] = chance.choice(PIECES)
    return bytes(data)


def invented(chance):
    header = chance.sample(HEADERS, chance.randint(0, 3))
    pools = [chance.choice(COLUMNS) for _ in header]
    for name, pool in (("label", COLUMNS[0]), ("score", COLUMNS[2]), ("id", None)):
        if chance.random() < 0.6:
            header.append(name)
            pools.append(pool)
    rows = [
        [
            chance.choice(ODD_CELLS if chance.random() < 0.02 else pool or [str(row)])
            for pool in pools
        ]
        for row in range(chance.choice([1, 4, 6, 6, 12]))
    ]
    separator = chance.choice(",,;\t ")
    return "\n".join(map(separator.join, [header, *rows][chance.random() < 0.1 :])).encode()


def try_reading(folder, make, seed):
    chance = random.Random(seed)
    (path := folder / "p").write_bytes(make(chance))
    (labels := folder / "labels").write_bytes(make(chance))
    options = ReadingOptions(
        drop_missing=chance.random() < 0.5,
        positive=chance.choice([None, None, None, "1", "cat"]),
        group=chance.choice([None] * 9 + ["id"]),
        score=chance.choice([()] * 9 + [("score",), ("pred",)]),
    )
    known = chance.choice([None, None, KnownRows("K", KNOWN, is_uploaded=chance.random() < 0.5)])
    with suppress(InputError):
        loaded = load_with_labels(path, options, labels_path=chance.choice([None] * 4 + [labels]))
        file = read_predictions(*loaded, known)
        aligned = align(file, known) if known else as_new_problem(file)
        # A model of many classes may give no more than its call.
        given = ~np.isnan(file.scores).all(axis=1) if file.classes else np.isfinite(file.scores)
        assert given.all()
        assert given.shape == (len(set(file.names)), len(file.rows))
        assert len(aligned.cases["test"]) == (aligned.rows["split"] == "test").sum()
        return True
    return False


@pytest.mark.parametrize("make", [damaged, invented])
def test_a_file_is_read_or_refused(tmp_path, make):
    outcomes = {try_reading(tmp_path, make, seed) for seed in range(ROUNDS)}
    assert outcomes == {True, False}
