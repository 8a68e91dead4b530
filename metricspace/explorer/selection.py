"""What the selector bar has chosen, and what that stands for."""

from dataclasses import dataclass

from metricspace.catalog.records import Problem
from metricspace.errors import InputError
from metricspace.explorer.explorer import Explorer, cached
from metricspace.metrics.registry import Metric
from metricspace.metrics.standard import TEN
from metricspace.space.population import CALIBRATIONS

# A study's own ensembles. They are guests of its population, as uploads are.
STUDY_ENSEMBLES = ("ENS-SEL", "AVG-ALL")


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


def selected_problems(explorer: Explorer, selection: Selection) -> list[Problem]:
    if selection.problem:
        return [explorer.catalog.problem(selection.problem)]
    return [problem for problem in explorer.catalog.problems() if problem.origin == "bundled"]


def selected_metrics(explorer: Explorer, selection: Selection) -> list[Metric]:
    ids = selection.metrics
    if not ids:
        imported = _imported_metrics(explorer, selection.problem)
        ids = TEN if not imported or set(TEN) <= set(imported) else imported
    return explorer.registry.select(ids)


def available_metrics(explorer: Explorer, selection: Selection) -> list[Metric]:
    """Those that the selected problem's models can have a score on."""
    imported = set(_imported_metrics(explorer, selection.problem))
    if not imported:
        return [metric for metric in explorer.registry.values() if metric.compute]
    return [
        metric
        for metric in explorer.registry.values()
        if metric.id in imported or (metric.parts and imported >= {p.id for p, _ in metric.parts})
    ]


@cached
def available_learners(explorer: Explorer, problem: str) -> list[str]:
    found: dict[str, None] = {}
    for each in selected_problems(explorer, Selection(problem)):
        models = explorer.catalog.table(each.id).models
        own = models["origin"] == "study" if is_studied(each) else models["origin"] != "ensemble"
        found |= dict.fromkeys(models.loc[own, "learner"].unique())
    return list(found)


def is_studied(problem: Problem) -> bool:
    return problem.origin in ("bundled", "study")


def _imported_metrics(explorer: Explorer, problem_id: str) -> tuple[str, ...]:
    problem = explorer.catalog.problem(problem_id) if problem_id else None
    if problem is None or problem.origin != "table":
        return ()
    scored = explorer.catalog.table(problem.id).test.notna().any()
    return tuple(metric for metric in explorer.registry if scored.get(metric, False))
