"""What an analysis covers: loaded problems, and the metrics and models selected from them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

from metricspace.analyses.calibrated import METHODS, calibrated
from metricspace.analyses.memo import per_problem
from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.registry import Metric, Registry
from metricspace.metrics.standard import TEN
from metricspace.problems.problem_data import ProblemData
from metricspace.space.population import CALIBRATIONS
from metricspace.tasks.task import BINARY_TASK, MULTICLASS_TASK, Task

ALL_MULTICLASS = "all.many"  # no problem's id has a dot


@dataclass(frozen=True)
class Selection:
    problem: str = ""  # empty means all the bundled binary, or multiclass, problems
    scaling: str = ""  # empty means the analysis's default
    metrics: tuple[str, ...] = ()  # empty means the ten of 2004, or an imported table's own
    learners: tuple[str, ...] = ()  # empty means all
    calibration: str = "default"
    floor: bool = True  # clip scaled scores at −1
    multiclass: bool = False  # the multiclass bundled problems; problem=ALL_MULTICLASS sets it

    def __post_init__(self) -> None:
        if self.problem == ALL_MULTICLASS:
            object.__setattr__(self, "problem", "")
            object.__setattr__(self, "multiclass", True)
        if self.calibration not in CALIBRATIONS:
            choices = ", ".join(CALIBRATIONS)
            raise InputError(
                f'There is no calibration "{self.calibration}". Choose from {choices}.'
            )

    @property
    def covered(self) -> str:
        """The problem as a URL or a command names it, which may be ALL_MULTICLASS."""
        return self.problem or ALL_MULTICLASS * self.multiclass


@dataclass(frozen=True, eq=False)
class Scope:
    stored: tuple[ProblemData, ...]
    known: Registry  # the binary metrics, and the user's own
    # Loads the bundled binary problems or, given True, the multiclass ones. They orient every map,
    # and are the reference for a problem that has few models.
    study: Callable[..., tuple[ProblemData, ...]]
    selection: Selection
    progress: Callable[[float, str], None] = lambda fraction, text: None
    as_seen: Callable[[ProblemData], ProblemData] = lambda data: data  # hides rows from a viewer
    ranks: bool = True  # the analysis orders models, so each metric needs a direction

    def with_selection(self, **changes: Any) -> "Scope":
        """Change some fields of the selection."""
        return replace(self, selection=replace(self.selection, **changes))

    def describing(self) -> "Scope":
        """Also allow metrics that are best at 0 or 1, for an analysis that ranks nothing."""
        return replace(self, ranks=False)

    def with_default_scaling(self, scaling: str) -> "Scope":
        """Use this scaling, unless the user has selected one."""
        return self if self.selection.scaling else self.with_selection(scaling=scaling)

    def resampling(self, part: float) -> None:
        """Report the progress of an analysis that is mostly a bootstrap."""
        self.progress(part, "Resampling the test rows")

    def by_default(self) -> "Scope":
        """Keep the problems, and reset the rest of the selection."""
        return replace(self, selection=Selection(self.selection.covered))

    def on_study(self) -> "Scope":
        """Apply the same selection to the bundled problems of the same task."""
        many = self.task is MULTICLASS_TASK
        hosts = self.study(True) if many else self.study()
        return replace(self.with_selection(problem="", multiclass=many), stored=hosts)

    @property
    def task(self) -> Task:
        if self.stored:
            return self.stored[0].problem.task
        return MULTICLASS_TASK if self.selection.multiclass else BINARY_TASK

    @cached_property
    def registry(self) -> Registry:
        """The metrics of the task."""
        return self.task.metrics(self.known)

    @cached_property
    def problems(self) -> tuple[ProblemData, ...]:
        """The problems, with a user's predictions in the selected calibration."""
        calibration, offered = self.selection.calibration, self.task.calibrators
        if calibration in METHODS and calibration not in offered:
            raise UnavailableError(
                f"{METHODS[calibration]} does not apply to "
                f"a {'binary' if self.task is BINARY_TASK else 'multiclass'} problem. "
                f"Choose {' or '.join(METHODS[each] for each in offered)}."
            )
        return tuple(self.as_seen(calibrated(each, calibration)) for each in self.stored)

    @property
    def data(self) -> ProblemData:
        """The problem, for an analysis that takes only one."""
        if not self.selection.problem:
            raise UnavailableError("This applies to one problem at a time.", needs="one problem")
        return self.problems[0]

    @cached_property
    def metrics(self) -> list[Metric]:
        ids = self.selection.metrics
        if not ids:
            ids = TEN if not self._imported or set(TEN) <= set(self._imported) else self._imported
        return self.registry.select(ids, to_rank=self.ranks)

    @property
    def available_metrics(self) -> list[Metric]:
        """The metrics that these models can have a score on."""
        imported = set(self._imported)
        if not imported:
            has_tree = any(each.problem.rules.hierarchy for each in self.stored)
            metrics = (metric for metric in self.registry.values() if metric.compute)
            return [metric for metric in metrics if has_tree or "hierarchy" not in metric.needs]
        return [
            metric
            for metric in self.registry.values()
            if metric.id in imported
            or (metric.parts and imported >= {p.id for p, _ in metric.parts})
        ]

    @property
    def available_learners(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(map(_learners, self.stored))))

    @property
    def legend(self) -> dict[str, Metric]:
        """The selected metrics without their functions, so that a result can be pickled."""
        bare: dict[str, Any] = {"compute": None, "fewest_rows": None, "parts": ()}
        return {metric.id: replace(metric, **bare) for metric in self.metrics}

    @cached_property
    def _imported(self) -> tuple[str, ...]:
        """The ids of the metrics that a score table holds. Empty for any other problem."""
        if not self.selection.problem or self.stored[0].problem.has_rows:
            return ()
        scored = self.data.table.test.notna().any()
        return tuple(metric for metric in self.registry if scored.get(metric, False))


@per_problem
def _learners(data: ProblemData) -> list[str]:
    models = data.table.models
    own = models["origin"] == "study" if data.problem.is_study else models["origin"] != "ensemble"
    return list(models.loc[own, "learner"].unique())
