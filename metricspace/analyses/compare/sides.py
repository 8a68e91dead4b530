"""The sides of a comparison: single models, or methods that were run with several seeds."""

from collections.abc import Sequence

import pandas as pd

from metricspace.analyses.methods import methods
from metricspace.errors import InputError
from metricspace.problems.problem_data import ProblemData
from metricspace.wording import listed, quoted

MOST_MODELS = 8


def find_sides(data: ProblemData, names: Sequence[str], all_seeds: bool = False) -> pd.DataFrame:
    """List each side's name, learner and `runs` (model ids), indexed by its first run.

    With `all_seeds` a model stands for its method, unless another side is of the same method.
    """
    if not 2 <= len(names) <= MOST_MODELS:
        raise InputError(f"Choose 2 to {MOST_MODELS} models to compare, not {len(names)}.")
    sides = [_find(data, name) for name in names]
    if all_seeds:
        named = [runs[0] for _, runs in sides]
        for method, runs in methods(data).items():
            if len(places := [n for n, model in enumerate(named) if model in runs]) == 1:
                sides[places[0]] = method, runs
    firsts = data.table.models.loc[[runs[0] for _, runs in sides]]
    table = with_unique_names(firsts.assign(name=[name for name, _ in sides]))
    return table.assign(runs=[runs for _, runs in sides])


def _find(data: ProblemData, name: str) -> tuple[str, list[str]]:
    """Look for a model of this id or name, then for a method, then for a learner's only model."""
    models = data.table.models
    if name not in models.index and not models["name"].eq(name).any():
        if name in methods(data):
            return name, methods(data)[name]
        own = models[models["learner"] == name]
        if len(own) > 1:
            choices = [each for each, runs in methods(data).items() if runs[0] in own.index]
            raise InputError(
                f"The models of {quoted(name)} differ by more than their seed. "
                f"Choose from {listed(choices or own['name'])}."
            )
        name = next(iter(own.index), name)
    model_id = data.find(name)
    return models.at[model_id, "name"], [model_id]


def single_run_notices(data: ProblemData, sides: pd.DataFrame) -> list[str]:
    """Point out that a verdict on single runs of different methods is none on the methods."""
    alone = {runs[0] for runs in sides["runs"] if len(runs) == 1}
    named = [name for name, runs in methods(data).items() if len(alone.intersection(runs)) == 1]
    advice = f"This compares single runs. To allow for seeds, compare the methods: {listed(named)}."
    return [advice] if named else []


def with_unique_names(models: pd.DataFrame) -> pd.DataFrame:
    """Keep the models' names and learners. A name that two of them share gains each one's id."""
    names = models["name"]
    unique = names.mask(names.duplicated(keep=False), names + " (" + models.index + ")")
    return models.assign(name=unique)[["name", "learner"]]
