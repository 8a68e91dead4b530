"""Small populations written out by hand."""

import pandas as pd

from metricspace.metrics.rows import Size
from metricspace.metrics.standard import STANDARD
from metricspace.space.population import Population
from metricspace.space.scaling import scale


def population(test, validation=None, learners="A", member=True, problem="p"):
    """On 1,000 rows, a fifth of them positive: the constant model has ACC 0.8 and RMS 0.4."""
    test = pd.DataFrame(test, dtype=float)
    validation = test if validation is None else pd.DataFrame(validation, dtype=float)
    models = pd.DataFrame({"learner": learners, "member": member}, test.index)
    return Population(problem, models, test, validation, Size(1000, 200))


def metrics_of(models):
    return STANDARD.select(models.test.columns)


def scaled(models, scaling="normalized", floor=True):
    return scale(models, metrics_of(models), scaling, floor)
