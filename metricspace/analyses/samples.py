"""A selection's models, scaled problem by problem, and the facts on what a view rests on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from metricspace.analyses.populations import population
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.problems.records import Problem
from metricspace.space.population import Population
from metricspace.space.scaling import Scaled, scale
from metricspace.wording import counted, listing


@dataclass(frozen=True)
class Sample:
    problem: Problem
    population: Population
    scaled: Scaled
    selected: np.ndarray  # flags the members of the selected learners
    names: Mapping[str, str]  # by metric id, for use in a sentence

    @cached_property
    def values(self) -> pd.DataFrame:
        return self.scaled.values[self.selected]


@dataclass(frozen=True)
class Basis:
    models: int
    problems: int
    notes: tuple[str, ...] = ()

    def noting(self, *notes: str) -> "Basis":
        return Basis(self.models, self.problems, tuple(dict.fromkeys((*notes, *self.notes))))

    def __str__(self) -> str:
        where = f" on {self.problems} problems" if self.problems > 1 else ""
        return " ".join([f"{counted(self.models, 'model')}{where}.", *self.notes])


def samples(scope: Scope, also: Sequence[str] = ()) -> list[Sample]:
    """Scale each problem's population. The models in `also` join it as guests."""
    selection, found = scope.with_default_scaling("normalized").selection, []
    names = {metric.id: metric.in_sentence for metric in scope.metrics}
    for data in scope.problems:
        if selection.scaling == "skill" and not data.problem.has_rows:
            raise UnavailableError(
                "The skill scaling needs the labels' counts, which a score table does not have. "
                "Choose another scaling."
            )
        models = population(data, scope.metrics, selection.calibration, also)
        scaled = scale(models, scope.metrics, selection.scaling, selection.floor)
        selected = models.of_learners(selection.learners)
        found.append(Sample(data.problem, models, scaled, selected, names))
    if not any(sample.selected.any() for sample in found):
        if selection.learners:
            raise UnavailableError(f"There are no models of {listing(selection.learners)} here.")
        raise UnavailableError("This problem has no models.", needs="models")
    return found


def require_metrics(found: Sequence[Sample], fewest: int) -> None:
    """Refuse a selection in which too few metrics tell its models apart."""
    if len({metric for sample in found for metric in sample.scaled.values}) >= fewest:
        return
    if sum(sample.population.members.sum() for sample in found) == 1:
        raise UnavailableError(
            "This view compares a problem's models with each other, and there is only one.",
            needs="models",
        )
    needed = f"This view needs at least {counted(fewest, 'metric')} on which the models differ."
    raise UnavailableError(" ".join([needed, *_left_out(found)]))


def basis(found: Sequence[Sample], *, scaled: bool = True) -> Basis:
    """Say what a view rests on. With `scaled` off, for views of raw scores, nothing is said of
    zeros and the floor."""
    notes = [*_left_out(found), *_partly_scored(found)]
    if scaled:
        notes += _scaling_notes(found)
    notes += [warning for sample in found for warning in sample.problem.warnings]
    models = sum(int(sample.selected.sum()) for sample in found)
    return Basis(models, len(found), tuple(dict.fromkeys(notes)))


def _left_out(found: Sequence[Sample]) -> list[str]:
    places = defaultdict(list)
    for sample in found:
        for metric, reason in sample.scaled.left_out.items():
            places[sample.names[metric], reason].append(sample.problem.name)
    metrics = defaultdict(list)
    for (metric, reason), names in places.items():
        metrics["" if len(names) == len(found) else f" on {listing(names)}", reason].append(metric)
    return [f"Left out{where}: {listing(own)} ({why})." for (where, why), own in metrics.items()]


def _partly_scored(found: Sequence[Sample]) -> list[str]:
    tables = [sample.values for sample in found]
    gaps = (table.columns[np.isnan(table.to_numpy()).any(axis=0)] for table in tables)
    partial = {metric for ids in gaps for metric in ids}
    if not partial:
        return []
    metrics = defaultdict(list)
    for metric, count in pd.concat(tables).count().items():
        if metric in partial:
            metrics[count].append(found[0].names[metric])
    return [
        f"Only {count:,} of them can be scored on {listing(names)}."
        for count, names in metrics.items()
    ]


def _scaling_notes(found: Sequence[Sample]) -> list[str]:
    notes = [
        f"On {sample.problem.name} no model beats the baseline on "
        f"{listing([sample.names[each] for each in sample.scaled.flagged])}, so 0 is the mean "
        "score there."
        for sample in found
        if sample.scaled.flagged
    ]
    raised = sum(sample.scaled.below_floor[sample.selected].sum() for sample in found)
    if raised:
        values = sum(np.count_nonzero(~np.isnan(sample.values.to_numpy())) for sample in found)
        share = f"{raised / values:.1%}" if raised / values >= 0.001 else "Under 0.1%"
        notes.append(f"{share} of the scores are clipped at −1.")
    return notes
