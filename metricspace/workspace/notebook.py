"""`evaluate`, `read` and `load`: make an `Evaluation` of arrays, a file or a stored problem."""

import functools
import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from metricspace.analyses.evaluation import Evaluation
from metricspace.analyses.from_arrays import from_arrays
from metricspace.analyses.from_files import from_file
from metricspace.analyses.in_memory import InMemory
from metricspace.analyses.scope import Scope, Selection
from metricspace.errors import InputError
from metricspace.inputs.options import ReadingOptions
from metricspace.locations import default_workspace
from metricspace.metrics.custom import known_metrics
from metricspace.metrics.plugins import load_plugins
from metricspace.metrics.ranking import Rules
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import JSON_COLUMNS, NewModel, problem_of
from metricspace.wording import as_keywords
from metricspace.workspace.explorer import Explorer, imported_definitions
from metricspace.workspace.storage.catalog import Catalog
from metricspace.workspace.storage.names import checked_name

if TYPE_CHECKING:
    from metricspace.estimators.training import Training

log = logging.getLogger("metricspace")


def evaluate(
    y_true: Any,
    predictions: Any,
    *,
    positive: object = None,
    threshold: float | None = None,
    top: float = 0.25,
    ids: Any = None,
    split: Any = None,
    folds: Any = None,
    groups: Any = None,
    models: Any = None,
    sample_weight: Any = None,
    prevalence: float | None = None,
    columns: Any = None,
    classes: Any = None,
    hierarchy: Any = None,
) -> Evaluation:
    """Evaluate models from their predictions. Nothing is stored, and no server is needed.

    Parameters
    ----------
    y_true : array-like of shape (rows,)
        The true classes.
    predictions : array-like, DataFrame or dict
        One model's scores or its `predict_proba`, a dict of those by model name, or a table with
        one column per model. In a multiclass problem, a model is either its predicted labels or
        one column per class, as from `predict_proba` or `decision_function`. Tables may be
        pandas or Polars.
    positive : label, optional
        The positive class, which is scored against all others. A binary problem needs it unless
        its labels are a known pair, such as 0/1, −1/+1, true/false or yes/no.
    threshold : float, optional
        Predict positive when score ≥ threshold. Default: 0.5, or 0 for margins.
    top : float, default 0.25
        The share of highest-scoring rows on which lift is measured.
    ids : array-like of shape (rows,), optional
        Row ids, for `Evaluation.rows` and for matching later files. Default: the row's position.
    split : array-like of shape (rows,), optional
        "validation" or "test" for each row. Models, calibrators and thresholds are selected on the
        validation set. Without one, the selection is cross-validated.
    folds : array-like of shape (rows,), optional
        Each row's cross-validation fold.
    groups : array-like of shape (rows,), optional
        Rows that belong together, such as one patient's. A group is never split, and is
        resampled as a whole.
    models : DataFrame or dict, optional
        Each model's "learner" and any parameters, by model name.
    sample_weight : array-like of shape (rows,), optional
        Sample weights. Only their ratios matter, and a weight of 0 drops the row.
    prevalence : float, optional
        The share of positives in deployment. The two classes are reweighted to match it.
    columns : DataFrame or dict, optional
        Columns for `Evaluation.slices` to slice the rows by, such as sex, site or age.
    classes : list, optional
        The class of each unnamed column, such as `estimator.classes_`. Default: the sorted labels.
        Columns that are named after classes are matched by name.
    hierarchy : dict, DataFrame or path, optional
        The parent of each class and of each inner node, or a table with one row per class and one
        column per level. The hierarchical metrics HFS, DST and SEV need it.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> ev = evaluate([0, 0, 1, 1], {"forest": [0.1, 0.4, 0.35, 0.8], "net": [0.2, 0.3, 0.6, 0.9]})
    >>> ev.scores("AUC").table["AUC"].to_dict()
    {'forest': 0.75, 'net': 1.0}
    """
    roles = {"id": ids, "split": split, "fold": folds, "group": groups, "weight": sample_weight}
    rules = Rules(threshold, top)
    return evaluation_of(
        from_arrays(
            y_true,
            predictions,
            positive,
            rules,
            roles,
            models,
            prevalence,
            columns,
            classes,
            hierarchy,
        )
    )


def read(
    file_or_table: Any,
    *,
    labels: Any = None,
    columns: Mapping[str, str] | None = None,
    hierarchy: Any = None,
    **options: object,
) -> Evaluation:
    """Evaluate the models in a file or a table, read as `metricspace score` or `import` would.

    Parameters
    ----------
    file_or_table : str, path, DataFrame or dict
        Labels and predictions, or a models × metrics table such as a search's `cv_results_`.
    labels : str, path or DataFrame, optional
        A second file or table, which holds the labels.
    columns : dict, optional
        For a table of scores, the meaning of columns whose names are not recognized, such as
        `{"mean_test_score": "AUC"}`.
    hierarchy : dict, DataFrame or path, optional
        How the classes are grouped, as for `evaluate`.
    **options
        The reading options of `metricspace score`, such as `label="churn"`, `positive="yes"` or
        `drop_missing=True`.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> table = {"churn": ["no", "no", "yes", "yes"], "forest": [0.1, 0.4, 0.35, 0.8]}
    >>> read(table, label="churn").scores("AUC").table["AUC"].to_dict()
    {'forest': 0.75}
    """
    load_plugins()
    try:
        reading_options = ReadingOptions(**options)
        return evaluation_of(
            from_file(file_or_table, reading_options, labels, columns, hierarchy=hierarchy)
        )
    except InputError as error:
        error.args = (as_keywords(str(error)),)
        raise


def load(problem: str | None = None) -> Evaluation:
    """Load a bundled problem, or the current state of one in the workspace.

    Parameters
    ----------
    problem : str, optional
        Its name or id. Default: the seven bundled binary problems together. "all.many" gives the
        five bundled multiclass problems.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> len(load("adult").metric_map().table)
    10
    """
    load_plugins()
    explorer = Explorer(Catalog(default_workspace(), read_only=True))
    scope = explorer.scope(Selection("" if problem in (None, "all") else str(problem)))

    def refuse(name: str) -> str:
        raise InputError("This problem is already stored, since it came from load().")

    return Evaluation(lambda: replace(scope, known=explorer.registry), refuse)


def scope_in_memory(in_memory: InMemory) -> Scope:
    """Make the scope of a problem in memory, with any metrics that its score table brought."""
    known = known_metrics()
    registry = known.extend(each for each in in_memory.metrics if each.id not in known)
    return Scope((in_memory.data,), registry, bundled_study, Selection(in_memory.data.problem.id))


def evaluation_of(in_memory: InMemory, training: "Training | None" = None) -> Evaluation:
    """Wrap a problem in memory in an `Evaluation`, and log its notices."""
    load_plugins()
    notices = [as_keywords(notice) for notice in in_memory.notices]
    for notice in notices:
        log.warning("%s", notice)
    return Evaluation(
        functools.partial(scope_in_memory, in_memory),
        functools.partial(_store, in_memory),
        notices,
        in_memory.how_read,
        training,
    )


@functools.cache
def bundled_study(multiclass: bool = False) -> tuple[ProblemData, ...]:
    return Explorer(Catalog(default_workspace(), read_only=True)).shipped(multiclass)


def _store(in_memory: InMemory, name: str) -> str:
    """Save a problem in memory to the workspace, and give its id."""
    data = in_memory.data
    fields = ("name", "origin", "scores", "learner", "calibration", *JSON_COLUMNS)
    models = (
        NewModel(
            **{key: getattr(model, key) for key in fields},
            curves=data.curves.get(model.id),
            predictions=data.predictions.get(model.id),
        )
        for model in map(data.model, data.table.models.index)
    )
    problem = replace(data.problem, id="", name=checked_name(name, "problem's name"))
    definitions = imported_definitions(in_memory.metrics, known_metrics())
    read_only = TypeAdapter(bool).validate_python(os.environ.get("METRICSPACE_READ_ONLY") or False)
    catalog = Catalog(default_workspace(), read_only=read_only)
    notices = [] if catalog.problem_named(problem.name) else catalog.bin_notices(problem.name)
    ids = catalog.add_models(problem, models, rows=in_memory.frame, metric_definitions=definitions)
    for notice in notices:
        log.warning("%s", notice)
    return problem_of(ids[0])
