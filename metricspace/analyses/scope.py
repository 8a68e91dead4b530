"""What an analysis covers: loaded problems, and the metrics and models selected from them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

from metricspace.analyses.calibrated import calibrated
from metricspace.analyses.memo import per_problem
from metricspace.catalog.problem_data import ProblemData
from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.registry import Metric, Registry
from metricspace.metrics.standard import TEN
from metricspace.space.population import CALIBRATIONS


@dataclass(frozen=True)
class Selection:
    problem: str = ""  # none means the seven bundled ones
    scaling: str = "normalized"
    metrics: tuple[str, ...] = ()  # none means the ten, or an imported table's own
    learners: tuple[str, ...] = ()  # none means all
    calibration: str = "default"
    floor: bool = True

    def __post_init__(self) -> None:
        if self.calibration not in CALIBRATIONS:
            choices = ", ".join(CALIBRATIONS)
            raise InputError(
                f'There is no calibration "{self.calibration}". Choose from {choices}.'
            )


@dataclass(frozen=True, eq=False)
class Scope:
    stored: tuple[ProblemData, ...]
    registry: Registry
    # The bundled study, which orients every map and hosts a problem of few models.
    study: Callable[[], tuple[ProblemData, ...]]
    selection: Selection
    progress: Callable[[float, str], None] = lambda fraction, text: None

    def but(self, **changes: Any) -> "Scope":
        """Change some fields of the selection."""
        return replace(self, selection=replace(self.selection, **changes))

    def by_default(self) -> "Scope":
        """Keep the problems, and reset the rest of the selection."""
        return replace(self, selection=Selection(self.selection.problem))

    def on_study(self) -> "Scope":
        """Apply the same selection to the bundled study."""
        return replace(self.but(problem=""), stored=self.study())

    @cached_property
    def problems(self) -> tuple[ProblemData, ...]:
        """The problems, with a user's predictions in the selected calibration."""
        return tuple(calibrated(each, self.selection.calibration) for each in self.stored)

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
        return self.registry.select(ids)

    @property
    def available_metrics(self) -> list[Metric]:
        """The metrics that these models can have a score on."""
        imported = set(self._imported)
        if not imported:
            return [metric for metric in self.registry.values() if metric.compute]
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
        """The selected metrics without their code, for a result to keep and label figures with."""
        bare: dict[str, Any] = {"compute": None, "fewest_rows": None, "parts": ()}
        return {metric.id: replace(metric, **bare) for metric in self.metrics}

    @cached_property
    def _imported(self) -> tuple[str, ...]:
        if not self.selection.problem or self.stored[0].problem.has_rows:
            return ()
        scored = self.data.table.test.notna().any()
        return tuple(metric for metric in self.registry if scored.get(metric, False))


@per_problem
def _learners(data: ProblemData) -> list[str]:
    models = data.table.models
    own = models["origin"] == "study" if data.problem.is_study else models["origin"] != "ensemble"
    return list(models.loc[own, "learner"].unique())
