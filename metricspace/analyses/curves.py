"""Which models' curves to draw, when the user has named none."""

from metricspace.analyses.populations import STUDY_ENSEMBLES
from metricspace.analyses.samples import samples
from metricspace.analyses.scope import Scope

MOST_MODELS = 8
MOST_OWN_BY_DEFAULT = 3


def models_to_draw(scope: Scope) -> tuple[list[str], str]:
    """Choose each learner's best and the user's newest, and say how."""
    (sample,) = samples(scope.but(scaling="std", metrics=("AUC",)))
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
