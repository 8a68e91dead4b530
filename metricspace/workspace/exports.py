"""`load_scores`, `load_data`, and the tables behind the CSV downloads."""

from collections.abc import Iterator

import pandas as pd

from metricspace.analyses.populations import is_study_ensemble, population
from metricspace.analyses.scope import Selection
from metricspace.analyses.spreadsheet import to_csv
from metricspace.errors import InputError
from metricspace.locations import default_workspace
from metricspace.metrics.plugins import load_plugins
from metricspace.workspace.downloads import split_rows
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import Catalog

_CELLS_PER_PART = 100_000


def load_scores(
    problem: str | None = None, *, split: str = "test", calibration: str = "default"
) -> pd.DataFrame:
    """Load the raw scores of a problem's models, or of all seven bundled problems'.

    Parameters
    ----------
    problem : str, optional
        The name or id of a bundled problem, or of one in the workspace.
    split : {"test", "validation"}, default "test"
        The rows that the scores were measured on.
    calibration : {"default", "none", "platt", "isotonic", "all"}, default "default"
        Which versions of a study's models to give. The default follows the 2004 study: Platt
        scaling for SVMs, and none for the rest. Uploaded predictions are calibrated only with
        "platt" or "isotonic".

    Returns
    -------
    pandas.DataFrame
        One row per model: problem, model (its id), learner, calibration, params (JSON), one
        column per metric, and name.

    Examples
    --------
    >>> scores = load_scores("adult").set_index("name")
    >>> round(float(scores["AUC"].max()), 2)
    0.92
    """
    load_plugins()
    explorer = Explorer(Catalog(default_workspace(), read_only=True))
    table = score_table(explorer, problem or "", split=split, calibration=calibration)
    return table[[*table.columns.drop("name"), "name"]]


def load_data(problem: str, split: str = "train") -> pd.DataFrame:
    """Load the rows of a bundled problem, to train your own models on.

    Parameters
    ----------
    problem : str
        Its name or id.
    split : {"train", "validation", "test"}, default "train"
        The split to load.

    Returns
    -------
    pandas.DataFrame
        The columns id, the features, and label.

    Examples
    --------
    >>> import metricspace
    >>> len(metricspace.load_data("adult", "test"))
    20000
    """
    return split_rows(Explorer(Catalog(default_workspace(), read_only=True)), problem, split)


def score_table(
    explorer: Explorer,
    problem: str,
    *,
    split: str = "test",
    calibration: str = "default",
    uploads: bool = False,
) -> pd.DataFrame:
    """Tabulate the raw scores. With `uploads`, models that were added to a study are included."""
    if split not in ("test", "validation"):
        raise InputError(f'There is no split "{split}" with scores. Choose test or validation.')
    scope = explorer.scope(Selection(problem, calibration=calibration))
    tables = []
    for data in scope.problems:
        scored = population(data, scope.available_metrics, calibration)
        models = scored.models.assign(problem=data.problem.id, model=scored.models.index)
        described = models[["problem", "model", "name", "learner", "calibration", "params"]]
        table = pd.concat([described, getattr(scored, split)], axis=1)
        tables.append(table[~is_study_ensemble(models) if uploads else scored.members])
    return pd.concat(tables, ignore_index=True)


def csv_parts(table: pd.DataFrame) -> Iterator[str]:
    """Give the header, then the rows in pieces, so that the whole text is never in memory."""
    header, step = to_csv(table.head(0)), max(1, _CELLS_PER_PART // max(1, table.shape[1]))
    yield header
    for start in range(0, len(table), step):
        yield to_csv(table.iloc[start : start + step]).removeprefix(header)
