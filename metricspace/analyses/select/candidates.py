"""The models that compete, their parameters, and the rows that they are fitted on."""

import json
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real

import numpy as np
import pandas as pd

from metricspace.analyses.predictions import PredictionSet
from metricspace.analyses.scope import Scope
from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.rows import Rows
from metricspace.problems.records import Predictions
from metricspace.wording import counted, listed, quoted


def candidates_of(scope: Scope, named: Sequence[str] = ()) -> tuple[list[str], list[str]]:
    """List the candidates' ids, and say in a sentence each which models are excluded."""
    data = scope.data
    everyone = models = data.table.models
    if named:
        models = everyone.loc[list(dict.fromkeys(map(data.find, named)))]
    elif scope.selection.learners:
        models = everyone[everyone["learner"].isin(scope.selection.learners)]
    if not data.problem.has_rows:
        return list(models.index), []
    # Every candidate is calibrated here, so a stored version would compete twice.
    models = models[~models["parent"].isin((models if named else everyone).index)]
    is_ensemble, lacking = models["origin"] == "ensemble", ~models["has_predictions"]
    notes = []
    if count := int((lacking & ~is_ensemble).sum()):
        notes.append(f"Excluded: {counted(count, 'model')} without stored predictions.")
    if count := int((is_ensemble & ~lacking).sum()):
        notes.append(f"Excluded: {counted(count, 'ensemble')}, already fitted on these rows.")
    if (ready := models.index[~is_ensemble & ~lacking]).empty:
        message = " ".join(["There is no model with predictions to select from.", *notes])
        raise UnavailableError(message, "models")
    return list(ready), notes


def parameters_of(models: pd.DataFrame) -> pd.DataFrame:
    """Spread the models' parameters into one column each."""
    params = pd.DataFrame(list(map(json.loads, models["params"])), models.index)
    return params.map(lambda each: json.dumps(each) if isinstance(each, list | dict) else each)


def numeric_parameters(models: pd.DataFrame) -> pd.DataFrame:
    """Keep the parameters that are a number for some model, with NaN for the other models."""

    def as_number(value: object) -> float:
        return float(value) if isinstance(value, Real) and not isinstance(value, bool) else np.nan

    return parameters_of(models).map(as_number).dropna(axis=1, how="all")


def preference(models: pd.DataFrame, name: str) -> np.ndarray:
    """Give each model's value of the parameter that is to be lowest."""
    numeric = numeric_parameters(models)
    if name not in numeric:
        known = f"Choose from {listed(numeric.columns)}." if numeric.shape[1] else "They have none."
        raise InputError(f"These models have no numeric parameter {quoted(name)}. {known}")
    return numeric[name].to_numpy(np.float64)


def on_all_rows(predictions: PredictionSet) -> PredictionSet:
    """Join the validation set and the test set into one set of labelled rows."""
    first, second = predictions.validation, predictions.test
    assert first is not None

    def joined(field: str, offset: int = 0) -> np.ndarray | None:
        one, other = getattr(first, field), getattr(second, field)
        return None if one is None or other is None else np.append(one, other + offset)

    targets = np.append(first.targets, second.targets)
    groups, folds, weights = joined("groups", len(first)), joined("folds"), joined("weights")
    rows = Rows(targets, groups, folds, weights=weights, classes=second.classes)

    def read(place: int) -> Predictions:
        return {"test": predictions.all_scores(place)}

    return replace(predictions, test=rows, validation=None, read=read)


def on_part(predictions: PredictionSet, rows: Rows) -> PredictionSet:
    """Treat some of the test rows as the whole test set."""

    def read(place: int) -> Predictions:
        return {"test": predictions.model(place, rows).scores}

    return replace(predictions, test=replace(rows, positions=None), read=read)
