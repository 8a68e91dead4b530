"""Store a calibrated version of a model as a model of its own."""

from metricspace.analyses.calibrated import METHODS, calibrated_predictions
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.stored_rules import calibrated_rule
from metricspace.errors import InputError
from metricspace.study.grading import NAME_SUFFIXES
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.new_models import scored_model, store_model
from metricspace.workspace.storage.names import MAX_NAME_LENGTH


def add_calibrated(explorer: Explorer, model_id: str, calibration: str) -> str:
    """Calibrate a model, store the result with its rule, and give the new id."""
    explorer.catalog.require_writable()
    data = explorer.scope_of(model_id).data
    if calibration not in (offered := data.problem.task.calibrators):
        raise InputError(f'There is no calibration "{calibration}". Choose {" or ".join(offered)}.')
    model = data.model(model_id)
    parent = gather_predictions(data, [model_id])
    predictions = calibrated_predictions(parent, calibration)
    ending = NAME_SUFFIXES[calibration]
    how = "fitted on validation rows" if "validation" in predictions else "cross-fitted"
    version = scored_model(
        model.name[: MAX_NAME_LENGTH - len(ending)] + ending,
        "upload",
        predictions,
        data.rows,
        data.problem.rules,
        learner=model.learner,
        calibration=calibration,
        params=model.params,
        parent=model.id,
        note=f"{METHODS[calibration]}, {how}.",
        rule=calibrated_rule(parent, calibration, predictions).to_dict(),
    )
    return store_model(explorer, data.problem, version)
