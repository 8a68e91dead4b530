"""No file takes more than 1.5 GB to read or refuse, unless its numbers alone need more."""

import multiprocessing
import os
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from metricspace.inputs.formats.loading import load_table
from tests.capped import cap, needs_caps, peak_bytes
from tests.inputs.swollen_files import SWOLLEN
from tests.live_server import serving

pytestmark = [pytest.mark.slow, needs_caps]

# The libraries find these damaged, or read their one row, without swelling past the limit.
HARMLESS = (
    "parquet with a swollen footer",
    "workbook that announces many strings",
    "json of empty records",
    "zip of countless files",
)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One server takes every file, so what it keeps from one counts against the next."""
    with serving(tmp_path_factory.mktemp("swollen") / "workspace") as running:
        yield running


def peak_with_children(process, done):
    peak = 0
    while not done.wait(0.02):
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
    return peak


@contextmanager
def within_the_caps(pid, most=1.5e9):
    cap(pid)
    done = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        together = pool.submit(peak_with_children, psutil.Process(pid), done)
        try:
            yield
        finally:
            done.set()
    print(f"{peak_bytes(pid) / 1e6:.0f} MB, {together.result() / 1e6:.0f} MB with its children")
    assert peak_bytes(pid) < 1.5e9 and together.result() < most


def upload(server, content):
    with within_the_caps(server.process.pid), server.client() as client:
        file = {"file": ("small", content)}
        return client.post("/api/v1/problems/new/models", files=file, timeout=None)


@pytest.mark.parametrize("kind", SWOLLEN)
def test_a_small_file_that_swells_is_refused(server, kind):
    content = SWOLLEN[kind]()
    assert len(content) < 2e7
    answer = upload(server, content)
    assert answer.status_code == (400 if kind in HARMLESS else 413), answer.text


@pytest.mark.parametrize("depth", [999, 100_000])
def test_deeply_nested_json_is_refused(server, depth):
    answer = upload(server, b'{"a": %b}' % (b"[" * depth + b"]" * depth))
    assert answer.is_client_error and "nested too deeply" in answer.text


def load(path):
    table = load_table(path)
    return len(table), sum(column.nbytes for column in table.columns.values())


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
def test_a_thousand_classes_of_50_000_rows_are_read(tmp_path, save):
    save(np.random.default_rng(0).random((50_000, 1_000)), path := tmp_path / "large.npz")
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        within_the_caps(pool.submit(os.getpid).result(), most=2.5e9),
    ):
        rows, size = pool.submit(load, path).result()
    path.unlink()
    assert rows == 50_000 and size >= 8 * 50_000_000
