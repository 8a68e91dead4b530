"""What every use case starts from: the catalog, the metrics, and a cache of results."""

import functools
import hashlib
import threading
import weakref
from collections.abc import Callable
from math import inf
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

import pandas as pd

from metricspace.catalog.catalog import Catalog
from metricspace.errors import UnavailableError
from metricspace.locations import APP_FOLDER
from metricspace.metrics.blends import blend
from metricspace.metrics.custom import known_metrics
from metricspace.metrics.plugins import fingerprint
from metricspace.metrics.ranking import Labels
from metricspace.metrics.registry import Metric, Registry
from metricspace.study.datasets import DATASETS, has_rows, problem_rows

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_in_progress: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
_in_progress_guard = threading.Lock()


class Cache(Protocol):
    def get(self, key: str) -> Any: ...

    def set(self, key: str, value: Any) -> object: ...


class Explorer:
    def __init__(self, catalog: Catalog, cache: Cache | None = None) -> None:
        self.catalog = catalog
        self.cache = cache

    @property
    def registry(self) -> Registry:
        """The standard metrics and plugins, then the workspace's blends and imported metrics."""
        known = known_metrics()
        saved = self.catalog.metric_definitions().items()
        return known.extend(_define(key, how, known) for key, how in saved if key not in known)

    def rows(self, problem_id: str) -> pd.DataFrame:
        """A problem's id, split and label, and any folds, groups and features."""
        problem = self.catalog.problem(problem_id)
        if problem.origin == "bundled":
            return problem_rows(problem.id, self.catalog.downloads)
        rows = self.catalog.rows(problem.id)
        if rows is None:
            raise UnavailableError(
                f'"{problem.name}" came as a table of scores, and this needs labels and '
                "predictions. Add a prediction file on the Upload page."
            )
        return rows

    def labels(self, problem_id: str, split: str = "test") -> Labels:
        rows = self.rows(problem_id)
        return rows["label"].to_numpy(bool)[(rows["split"] == split).to_numpy()]

    def remember(self, what: object, compute: Callable[[], Result]) -> Result:
        """The cached result for `what`, whose repr must tell it from all else."""
        if self.cache is None:
            return compute()
        key = hashlib.sha256(repr((self._version(), what)).encode()).hexdigest()
        # A page's panels ask at the same moment. One computes, and the rest wait for it.
        with _in_progress_guard:
            lock = _in_progress.setdefault(key, threading.RLock())
        with lock:
            if (stored := self.cache.get(key)) is not None:
                return stored[0]
            result = compute()
            self.cache.set(key, (result,))
            return result

    def _version(self) -> object:
        unshipped = (key for key, dataset in DATASETS.items() if not dataset.shipped)
        fetched = [has_rows(key, self.catalog.downloads) for key in unshipped]
        plugins = [(m.id, fingerprint(m)) for m in known_metrics().values() if m.family == "custom"]
        return _code_version(), self.catalog.version(), fetched, plugins


def cached(
    use_case: Callable[Concatenate[Explorer, Arguments], Result],
) -> Callable[Concatenate[Explorer, Arguments], Result]:
    """Keep a use case's result until the data or the code changes.

    Its arguments must be plain values. Users share results, so check rights outside it.
    """

    @functools.wraps(use_case)
    def remembering(
        explorer: Explorer, /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        call = use_case.__module__, use_case.__qualname__, args, kwargs
        return explorer.remember(call, lambda: use_case(explorer, *args, **kwargs))

    return remembering


def _define(metric_id: str, definition: dict[str, Any], known: Registry) -> Metric:
    name = definition["name"]
    if definition["kind"] == "imported":
        direction = definition["higher_is_better"]
        summary = "Imported with a score table."
        return Metric(metric_id, name, "custom", direction, (-inf, inf), "population", (), summary)
    if missing := [part for part in definition["weights"] if part not in known]:
        summary = f"A blend that needs the plugin for {', '.join(missing)}, which is not loaded."
        return Metric(metric_id, name, "combined", summary=summary)
    return blend(metric_id, name, definition["weights"], known)


@functools.cache
def _code_version() -> str:
    """Stands in for the package's version, which an update from git need not change."""
    folders = (Path(__file__).parents[1], APP_FOLDER / "pages", APP_FOLDER / "components")
    sources = sorted(path for folder in folders for path in folder.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
