"""No file takes more than 1.5 GB to read or refuse, unless its numbers alone need more."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.readers.capped import capped, load, upload
from tests.readers.swollen_files import SWOLLEN

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits on a process"),
]


@pytest.fixture(scope="module")
def within_the_caps():
    """One process takes every file, as a server would."""

    def run(work, path):
        outcome, peak = pool.submit(capped, work, path).result()
        path.unlink()
        print(f"{peak / 1e6:.0f} MB", outcome)
        assert peak < 1.5e9
        return outcome

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield run


@pytest.mark.parametrize("kind", SWOLLEN)
def test_a_small_file_that_swells_is_refused(within_the_caps, tmp_path, kind):
    (path := tmp_path / "small").write_bytes(SWOLLEN[kind]())
    assert path.stat().st_size < 2e7
    status, answer = within_the_caps(upload, path)
    assert status == 413, answer


def save_parquet(columns, path):
    pq.write_table(pa.table(columns), path)


@pytest.mark.parametrize(
    "save",
    [
        lambda p, path: np.savez(path, probabilities=p),
        lambda p, path: save_parquet({str(k): column for k, column in enumerate(p.T)}, path),
        lambda p, path: save_parquet(
            {"p": pa.FixedSizeListArray.from_arrays(p.ravel(), 1000)}, path
        ),
    ],
    ids=["npz", "parquet columns", "parquet vectors"],
)
def test_a_thousand_classes_of_50_000_rows_are_read(within_the_caps, tmp_path, save):
    save(np.random.default_rng(0).random((50_000, 1_000)), path := tmp_path / "large.npz")
    rows, size = within_the_caps(load, path)
    assert rows == 50_000 and size >= 8 * 50_000_000
