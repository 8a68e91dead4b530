"""The curves of a few models of one problem."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from metricspace.errors import UnavailableError
from metricspace.explorer.explorer import Explorer, cached
from metricspace.explorer.samples import samples
from metricspace.explorer.selection import STUDY_ENSEMBLES, Selection
from metricspace.metrics.curves import CurveSummary

MOST_MODELS = 8
MOST_OWN_BY_DEFAULT = 3


@dataclass(frozen=True)
class Curves:
    models: pd.DataFrame  # name, learner and test scores, by id
    summaries: dict[str, CurveSummary]
    how_chosen: str = ""

    @property
    def positive_rate(self) -> float:
        return next(iter(self.summaries.values())).positive_rate

    @property
    def not_probabilities(self) -> list[str]:
        lacking = [model for model, each in self.summaries.items() if not each.is_probability]
        return list(self.models.loc[lacking, "name"])

    def table(self, kind: str) -> pd.DataFrame:
        """Every model's points. `kind` names a method of `CurveSummary`."""
        return pd.concat(
            getattr(summary, kind)().assign(model=model, name=self.models.at[model, "name"])
            for model, summary in self.summaries.items()
        )


@cached
def curves(explorer: Explorer, selection: Selection, model_ids: Sequence[str] = ()) -> Curves:
    """Of those among the given models that are the problem's; by default, each learner's best."""
    problem = explorer.catalog.problem(selection.problem)
    if problem.origin == "table":
        raise UnavailableError(
            "A score table has no predictions to draw curves from. Add the models' prediction "
            "files on the Upload page."
        )
    table = explorer.catalog.table(problem.id)
    chosen, how = [model for model in model_ids if model in table.models.index][:MOST_MODELS], ""
    if not chosen:
        chosen, how = _default_models(explorer, selection)
    models = table.models.loc[chosen, ["name", "learner"]].join(table.test)
    summaries = {model: each for model in chosen if (each := explorer.catalog.curves(model))}
    return Curves(models, summaries, how)


def summary(found: Curves) -> str:
    areas, names = found.models["AUC"], found.models["name"]
    best = f"“{names[areas.idxmax()]}”"
    if len(areas) == 1:
        return f"{best} has a ROC area of {areas.max():.3f}, where chance has 0.5."
    return (
        f"Of these {len(areas)} models {best} orders the test rows best, with a ROC area of "
        f"{areas.max():.3f}; the lowest is {areas.min():.3f}."
    )


def _default_models(explorer: Explorer, selection: Selection) -> tuple[list[str], str]:
    (sample,) = samples(explorer, replace(selection, scaling="std", metrics=("AUC",)))
    everyone = sample.population
    validated = everyone.validation["AUC"][sample.selected].notna().any()
    areas = (everyone.validation if validated else everyone.test)["AUC"][sample.selected]
    ranked = everyone.models.loc[areas.sort_values(ascending=False, kind="stable").index]
    by_auc = f"by {'validation' if validated else 'test'} AUC"

    guests = everyone.models[~everyone.members & ~everyone.models["learner"].isin(STUDY_ENSEMBLES)]
    own = list(guests.index[::-1][:MOST_OWN_BY_DEFAULT])
    if ranked["learner"].nunique() > 1:
        best, how = ranked.drop_duplicates("learner"), f"Each learner's best {by_auc}"
    else:
        best, how = ranked, f"The best {by_auc}"
    how += ", with your newest" if own else ""
    how += f"; the first {MOST_MODELS}." if len(own) + len(best) > MOST_MODELS else "."
    return [*own, *best.index][:MOST_MODELS], how
