"""Get a data set that is not shipped, from its publisher or a local copy, into the workspace."""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pandas as pd

from metricspace.errors import InputError, StorageError, UnavailableError
from metricspace.study.datasets import (
    Dataset,
    arrange_rows,
    fetched_file,
    find_dataset,
    stored_split,
)
from metricspace.study.sources import read_covertype, read_hospital

Report = Callable[[float, str], None]
Reader = Callable[[Path, str], pd.DataFrame]  # from a file, and what messages call it

_READERS = {"covertype": read_covertype, "hospital": read_hospital}
# Covertype's own address is a mirror, which has had outages. This is the publisher's.
_FALLBACKS = {"covertype": ("https://archive.ics.uci.edu/static/public/31/covertype.zip",)}
_PAUSES_SECONDS = (0, 1, 4)  # before each pass over the addresses
_LARGEST_DOWNLOAD = 100 * 2**20  # the publishers' files are 3 and 11 MB


def fetch(
    problem_id: str,
    downloads: Path,
    source: Path | None = None,
    *,
    source_name: str | None = None,
    report: Report | None = None,
) -> int:
    """Check the data set, keep the study's rows of it, and return their number."""
    dataset = find_dataset(problem_id)
    if dataset.shipped:
        raise InputError(
            f"{problem_id} is bundled with Metric Space. Only {' and '.join(_READERS)} are fetched."
        )
    report = report or (lambda fraction, text: None)
    split = stored_split(problem_id)

    def read(path: Path, name: str) -> pd.DataFrame:
        report(0.8, "Finding the study's rows")
        return _READERS[problem_id](path, name, split)

    try:
        downloads.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=downloads, prefix=".") as scratch:
            if source:
                chosen = read(source, source_name or source.name)
            else:
                chosen = _from_any_address(dataset, read, Path(scratch, "download"), report)
            finished = Path(scratch, "rows")
            arrange_rows(dataset, chosen, split["split"]).to_parquet(finished)
            finished.replace(fetched_file(problem_id, downloads))
    except OSError as error:
        raise StorageError(f"The data set cannot be saved in the workspace: {error}.") from error
    return len(split)


def _from_any_address(dataset: Dataset, read: Reader, target: Path, report: Report) -> pd.DataFrame:
    """Download from each address in turn, and retry those whose error may be temporary."""
    addresses = [dataset.url, *_FALLBACKS.get(dataset.id, ())]
    causes: dict[str, str] = {}
    for pause in _PAUSES_SECONDS:
        if addresses and pause:
            report(0.0, f"Retrying the download of {dataset.name}")
            time.sleep(pause)
        for url in list(addresses):
            try:
                _download(url, dataset.name, target, report)
                return read(target, "the file")
            except httpx.HTTPStatusError as error:
                status = error.response.status_code
                causes[url] = f"the server answered {status}"
                if status < 500 and status not in (408, 429):
                    addresses.remove(url)
            except httpx.HTTPError as error:
                causes[url] = str(error) or "no answer"
            except InputError as error:  # such as an outage notice in place of the file
                causes[url] = str(error).partition(". ")[0]
                addresses.remove(url)
    tried = " or from ".join(f"{url} ({cause.rstrip('.')})" for url, cause in causes.items())
    raise UnavailableError(
        f"{dataset.name} could not be downloaded from {tried}. Try again, or get "
        f"the file another way and run: metricspace data fetch {dataset.id} --source FILE"
    )


def _download(url: str, name: str, target: Path, report: Report) -> None:
    report(0.0, f"Downloading {name}")
    with (
        httpx.stream("GET", url, follow_redirects=True, timeout=30) as response,
        target.open("wb") as file,
    ):
        response.raise_for_status()
        size = int(response.headers.get("content-length", 0))
        for chunk in response.iter_bytes(2**18):
            file.write(chunk)
            if file.tell() > _LARGEST_DOWNLOAD:
                raise InputError("the file is far larger than the data set")
            done = min(file.tell() / size, 1) if size else 0
            report(0.8 * done, f"Downloading {name}: {file.tell() / 1e6:.1f} MB")
