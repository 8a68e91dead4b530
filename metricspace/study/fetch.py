"""Get a data set that is not shipped, from its publisher or a local copy, into the workspace."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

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

_READERS = {"covertype": read_covertype, "hospital": read_hospital}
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
            f"{problem_id} is shipped with Metric Space. Only {' and '.join(_READERS)} are fetched."
        )
    report = report or (lambda fraction, text: None)
    split = stored_split(problem_id)
    try:
        downloads.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=downloads, prefix=".") as scratch:
            name = source_name or (source.name if source else f"The download from {dataset.url}")
            source = source or _download(dataset, Path(scratch, "download"), report)
            report(0.8, "Finding the study's rows")
            chosen = _READERS[problem_id](source, name, split)
            finished = Path(scratch, "rows")
            arrange_rows(dataset, chosen, split["split"]).to_parquet(finished)
            finished.replace(fetched_file(problem_id, downloads))
    except OSError as error:
        raise StorageError(f"The data set cannot be saved in the workspace: {error}.") from error
    return len(split)


def _download(dataset: Dataset, target: Path, report: Report) -> Path:
    report(0.0, f"Downloading {dataset.name}")
    try:
        with (
            httpx.stream("GET", dataset.url, follow_redirects=True, timeout=30) as response,
            target.open("wb") as file,
        ):
            response.raise_for_status()
            size = int(response.headers.get("content-length", 0))
            for chunk in response.iter_bytes(2**18):
                file.write(chunk)
                if file.tell() > _LARGEST_DOWNLOAD:
                    raise _failed(dataset, "the file is far larger than the data set")
                done = min(file.tell() / size, 1) if size else 0
                report(0.8 * done, f"Downloading {dataset.name}: {file.tell() / 1e6:.1f} MB")
    except httpx.HTTPStatusError as error:
        raise _failed(dataset, f"the server answered {error.response.status_code}") from error
    except httpx.HTTPError as error:
        raise _failed(dataset, str(error).rstrip(".") or "no answer") from error
    return target


def _failed(dataset: Dataset, cause: str) -> UnavailableError:
    return UnavailableError(
        f"{dataset.name} could not be downloaded from {dataset.url}: {cause}. Try again, or get "
        f"the file another way and run: metricspace data fetch {dataset.id} --source FILE"
    )
