"""Assemble a problem in memory from its study, if it has one, and the models added to it."""

import sqlite3
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd

from metricspace.metrics.curves import summary_from_bytes
from metricspace.metrics.rows import Rows
from metricspace.problems.problem_data import OnDemand, ProblemData
from metricspace.problems.records import Problem, ScoreTable
from metricspace.study.folder import StudyFolder
from metricspace.workspace.storage import encoding, files


def study_data(study: StudyFolder, dataset_rows: Callable[[], pd.DataFrame]) -> ProblemData:
    """Load a study alone. `dataset_rows` gives the rows of one whose folder has none."""
    problem, table = study.problem(), study.table()

    def frame() -> pd.DataFrame:
        rows = study.rows()
        return dataset_rows() if rows is None else rows

    ids = table.models.index
    return ProblemData(
        problem,
        table,
        rows_by_split(problem, frame),
        OnDemand(ids[table.models["has_predictions"]], study.predictions),
        OnDemand(ids, study.curves),
        drawn_winners=study.robustness,
    )


def with_added_models(db: sqlite3.Connection, data: ProblemData, folder: Path) -> ProblemData:
    """Add the predictions and curves of the models that were added or retrained here."""
    query = """
        SELECT id, predictions_file, curves FROM models
        WHERE problem = :id AND binned_at IS NULL AND origin != 'import'
        UNION ALL SELECT model, file, NULL FROM kept_predictions WHERE problem = :id
    """
    added = db.execute(query, {"id": data.problem.id}).fetchall()
    paths = {key: folder / file for key, file, _ in added if file}
    summaries = {key: stored for key, _, stored in added if stored}
    names = data.table.models["name"]
    predictions = OnDemand(paths, lambda key: files.read_predictions(paths[key], names[key]))
    curves = OnDemand(summaries, lambda key: summary_from_bytes(summaries[key]))
    return replace(
        data, predictions=predictions.over(data.predictions), curves=curves.over(data.curves)
    )


def read_table(db: sqlite3.Connection, problem_id: str, study: StudyFolder | None) -> ScoreTable:
    """Read the scores of a study's models, followed by those of the added models."""
    added = encoding.decode_table(db.execute(encoding.TABLE_QUERY, [problem_id]))
    if study is None:
        return added
    table = study.table()
    query = "SELECT model FROM kept_predictions WHERE problem = ?"
    if kept := [model for (model,) in db.execute(query, [problem_id])]:
        at_hand = table.models["has_predictions"] | table.models.index.isin(kept)
        table = replace(table, models=table.models.assign(has_predictions=at_hand))
    if added.models.empty:
        return table
    return ScoreTable(
        pd.concat([table.models, added.models]),
        pd.concat([table.test, added.test]),
        pd.concat([table.validation, added.validation]),
    )


def rows_by_split(problem: Problem, frame: Callable[[], pd.DataFrame]) -> OnDemand[Rows]:
    return OnDemand(problem.sizes, cache(lambda split: problem.rows_of(frame(), split)))
