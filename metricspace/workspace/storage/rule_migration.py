"""Give the calibrated versions and ensembles of formats 1 and 2 the rules that they lack."""

import json
import logging
import sqlite3
from pathlib import Path

from metricspace.analyses.stored_rules import derived_rule, describe_members
from metricspace.problems.problem_data import OnDemand, ProblemData
from metricspace.workspace.storage import encoding, files, loading

log = logging.getLogger(__name__)


def add_rules(db: sqlite3.Connection, folder: Path) -> None:
    """Store each rule that can be derived from the predictions in `folder`.

    Models in a study are left as they are: their rules can be derived at any time.
    """
    query = """
        SELECT * FROM problems WHERE rows_file IS NOT NULL AND study_folder IS NULL
        AND id IN (SELECT problem FROM models WHERE parent > '' OR origin = 'ensemble')
    """
    for row in db.execute(query).fetchall():
        data = _with_deleted_models(db, row, folder)
        models = data.table.models
        # In the order of their creation, since one may be made of another.
        for model_id in models.index[(models["parent"] != "") | (models["origin"] == "ensemble")]:
            model = data.model(model_id)
            try:
                rule = derived_rule(data, model)
            except Exception as error:  # the workspace must open even if a rule is lost
                log.warning("Could not recover the rule of %r: %s", model.name, error)
                continue
            if rule is None:
                continue
            params = dict(model.params)
            if not model.parent:
                weights = params.pop("weights")
                params["members"] = describe_members(
                    models["name"][list(weights)], weights.values()
                )
            stored = [json.dumps(rule.to_dict()), json.dumps(params)]
            models.loc[model_id, ["rule", "params"]] = stored
            db.execute("UPDATE models SET rule = ?, params = ? WHERE id = ?", [*stored, model_id])


def _with_deleted_models(db: sqlite3.Connection, row: sqlite3.Row, folder: Path) -> ProblemData:
    problem = encoding.decode_problem(row)
    everyone = encoding.TABLE_QUERY.replace("AND binned_at IS NULL", "")
    table = encoding.decode_table(db.execute(everyone, [problem.id]))
    query = "SELECT id, predictions_file FROM models WHERE problem = ? AND predictions_file > ''"
    paths = {key: folder / file for key, file in db.execute(query, [problem.id])}
    names = table.models["name"]
    return ProblemData(
        problem,
        table,
        loading.rows_by_split(
            problem, lambda: files.read_rows(folder / row["rows_file"], problem.name)
        ),
        OnDemand(paths, lambda key: files.read_predictions(paths[key], names[key])),
        {},
    )
