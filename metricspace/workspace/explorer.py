"""Run analyses on stored problems: load them, apply the user's rights, and cache the results."""

import functools
import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

import pandas as pd

from metricspace.analyses.coarsened import coarsened, private_models
from metricspace.analyses.methods import find_methods
from metricspace.analyses.result import run_analysis
from metricspace.analyses.scope import Scope, Selection
from metricspace.errors import InputError, NotFoundError
from metricspace.locations import APP_FOLDER
from metricspace.metrics.blends import blend
from metricspace.metrics.custom import known_metrics
from metricspace.metrics.plugins import fingerprint
from metricspace.metrics.registry import Metric, Registry
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Problem, problem_of
from metricspace.study.datasets import DATASETS, has_rows, problem_rows
from metricspace.tasks.task import MULTICLASS_TASK
from metricspace.wording import listed, quoted
from metricspace.workspace.job_queue import Job, JobQueue, Report
from metricspace.workspace.storage.catalog import Catalog, SettingsChangedError

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


class Cache(Protocol):
    def get(self, key: str, *, version: str = "") -> Any: ...

    def set(self, key: str, value: Any, *, version: str = "") -> object: ...

    def clear(self) -> None: ...


class Explorer:
    """The entry point of pages, routes and commands to a catalog, as one user."""

    def __init__(
        self, catalog: Catalog, cache: Cache | None = None, queue: JobQueue | None = None
    ) -> None:
        self.catalog = catalog
        self.cache = cache
        self.queue = queue or JobQueue()
        self.timeout = inf  # the seconds that `run` waits for a job before it raises `JobPending`

    @property
    def registry(self) -> Registry:
        """The standard metrics and plugins, then the workspace's blends and imported metrics."""
        known = known_metrics()
        saved = self.catalog.metric_definitions().items()
        return known.extend(
            _saved_metric(key, how, known) for key, how in saved if key not in known
        )

    def scope(self, selection: Selection) -> Scope:
        """Load what a selection covers."""
        problems = self.catalog.load(selection.problem, problem_rows, selection.multiclass)
        selection = replace(selection, problem=selection.problem and problems[0].problem.id)
        scope = Scope(problems, self.registry, self.shipped, selection)
        return replace(scope, as_seen=coarsened) if self._hides_rows(scope) else scope

    def scope_of(self, model_id: str) -> Scope:
        return self.scope(Selection(problem_of(model_id)))

    def problem_with(self, models: Sequence[str]) -> str:
        """Find the one problem that has models or methods of these ids or names."""
        problems = [each.id for each in self.catalog.problems()]
        if all("." in model and problem_of(model) in problems for model in models):
            matches = [{self.catalog.model(model).problem} for model in models]
        else:
            tables = {key: self.catalog.table(key).models for key in problems}
            matches = [
                {
                    key
                    for key, own in tables.items()
                    if name in own.index or name in own["name"].array
                }
                or {key for key, own in tables.items() if name in find_methods(own)}
                for name in models
            ]
        for model, own in zip(models, matches, strict=True):
            if not own:
                raise NotFoundError(f"There is no model {quoted(model)}.")
        if not (shared := sorted(set.intersection(*matches))):
            raise InputError("These models are of different problems, so they share no rows.")
        if len(shared) > 1:
            raise InputError(f"{listed(shared)} each have models of these names. Name the problem.")
        return shared[0]

    def load(self, problem: str) -> ProblemData:
        """Load one problem. Its curves are pooled if the user may not see its rows."""
        data = self.catalog.load(problem, problem_rows)[0]
        return coarsened(data) if self._is_private(data) else data

    def shipped(self, multiclass: bool = False) -> tuple[ProblemData, ...]:
        """Load the bundled study alone, without any model that was added to it."""
        return self.catalog.load_bundled(problem_rows, multiclass)

    def run(
        self,
        analysis: Callable[Concatenate[Scope, Arguments], Value],
        selection: Selection,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Value:
        """Run an analysis as a job, or give its cached result if its problems have not changed.

        Its arguments must be plain values. Users who may see the same rows share results.
        """
        scope = self.scope(selection)
        if (cache := self.cache) is None:
            return run_analysis(analysis, scope, *args, **kwargs)
        hides_rows = self._hides_rows(scope)
        name = analysis.__module__, analysis.__qualname__
        call = name, scope.selection, args, kwargs, hides_rows
        metrics = [(m.id, m.sign, [(p.id, w) for p, w in m.parts]) for m in scope.registry.values()]
        key, version = self._cache_key(call, ([each.revision for each in scope.stored], metrics))

        def work(report: Report) -> tuple[Value]:
            if not (entry := cache.get(key, version=version)):  # another worker may have been first
                entry = (run_analysis(analysis, replace(scope, progress=report), *args, **kwargs),)
                cache.set(key, entry, version=version)
            return entry

        job = Job(key + version, kind=repr((name, scope.selection.problem)))
        return (cache.get(key, version=version) or self.queue.result(job, work, self.timeout))[0]

    def rows(self, problem_id: str) -> pd.DataFrame:
        """Read a problem's id, split and label, and any folds, groups and features."""
        data = self.load(problem_id)
        data.require_rows()
        stored = self.catalog.rows(data.problem.id)
        return problem_rows(data.problem.id, self.catalog.downloads) if stored is None else stored

    def rows_as_of(self, problem: Problem) -> pd.DataFrame:
        """Read the rows that go with this record of a problem, or refuse if it is outdated."""
        rows = self.rows(problem.id)
        if self.catalog.problem(problem.id).settings_version != problem.settings_version:
            raise SettingsChangedError(problem)
        return rows

    def remember(self, what: object, compute: Callable[[], Value]) -> Value:
        """Cache a value until a problem that it read, or a saved metric, is changed.

        It is computed on this thread, so give slow work to `run`. The repr of `what` is its key.
        """
        if self.cache is None:
            return compute()
        state = self.catalog.identity, self.catalog.metric_definitions()
        key, version = self._cache_key(what, state)
        entry = self.cache.get(key, version=version)
        if not (entry and self.catalog.is_current(entry[1])):
            with self.catalog.noting_reads() as revisions:
                entry = compute(), revisions
            self.cache.set(key, entry, version=version)
        return entry[0]

    def _cache_key(self, what: object, state: object) -> tuple[str, str]:
        """Give a key and a version. A new version takes the outdated one's place in the cache."""
        return _digest((self.catalog.workspace, what)), _digest((self._version(), state))

    def _hides_rows(self, scope: Scope) -> bool:
        return bool(scope.selection.problem) and self._is_private(scope.stored[0])

    def _is_private(self, data: ProblemData) -> bool:
        """Whether it has rows, or predictions that were added to it, that the user may not see."""
        if not self.catalog.may_see_rows(data.problem.id):
            return True
        return self.catalog.user.view_only and bool(private_models(data))

    def _version(self) -> object:
        """Give what else every result depends on: the code, the fetched data and the plugins."""
        unshipped = (key for key, dataset in DATASETS.items() if not dataset.shipped)
        fetched = [has_rows(key, self.catalog.downloads) for key in unshipped]
        plugins = [(m.id, fingerprint(m)) for m in known_metrics().values() if m.family == "custom"]
        return _code_version(), fetched, plugins


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


def _saved_metric(metric_id: str, definition: dict[str, Any], known: Registry) -> Metric:
    """Build a metric from its saved definition, which is a blend or an imported column."""
    name = definition["name"]
    if definition["kind"] == "imported":
        direction = definition["higher_is_better"]
        summary = "Imported with a score table."
        return Metric(metric_id, name, "custom", direction, (-inf, inf), "population", (), summary)
    parts = blend_parts(known)
    if missing := [part for part in definition["weights"] if part not in parts]:
        summary = f"A blend that needs the plugin for {', '.join(missing)}, which is not loaded."
        return Metric(metric_id, name, "combined", summary=summary)
    metric = blend(metric_id, name, definition["weights"], parts)
    # One with a multiclass part cannot score two classes. That task builds its own from the parts.
    is_binary = all(part in known for part in definition["weights"])
    return metric if is_binary else replace(metric, compute=None)


def blend_parts(known: Registry) -> Registry:
    """Give the metrics that a blend can be made of: these, and those of multiclass problems."""
    return known.extend(each for each in MULTICLASS_TASK.standard.values() if each.id not in known)


@functools.cache
def _code_version() -> str:
    """Hash the source, since an update from git need not change the package's version."""
    folders = (Path(__file__).parents[1], APP_FOLDER / "pages", APP_FOLDER / "components")
    sources = sorted(path for folder in folders for path in folder.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def imported_definitions(metrics: Iterable[Metric], known: Registry) -> dict[str, dict[str, Any]]:
    """Describe a score table's new metrics for the catalog to keep."""
    return {
        each.id: {"kind": "imported", "name": each.name, "higher_is_better": each.higher_is_better}
        for each in metrics
        if each.id not in known
    }
