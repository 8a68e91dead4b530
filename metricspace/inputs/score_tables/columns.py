"""Infer the role of each column of a score table. "unknown" marks an open question."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from metricspace.errors import InputError
from metricspace.inputs.formats.table import Table
from metricspace.inputs.roles import names
from metricspace.inputs.roles.names import Names
from metricspace.inputs.score_tables.layouts import (
    METRIC_COLUMN,
    models_in_rows,
    split_column,
    split_of_rows,
)
from metricspace.inputs.score_tables.metric_names import (
    DESCRIBING,
    LOG_LOSS,
    is_any_score,
    is_bookkeeping,
    is_parameter,
    parse_metric_name,
    why_not_a_metric,
)
from metricspace.inputs.score_tables.metrics import (
    DIRECTIONS,
    Column,
    as_inner_metric,
    as_metric,
    as_trainer_loss,
    holds_settings,
    metric_named_elsewhere,
)
from metricspace.inputs.score_tables.regression import REGRESSION, without_regression
from metricspace.inputs.score_tables.splits import settle_scores
from metricspace.metrics.registry import Metric, Registry
from metricspace.metrics.standard import STANDARD
from metricspace.wording import Caution, listed, quoted

ROLES = {
    "name": "Model name",
    "learner": "The learner",
    "problem": "The problem",
    "calibration": "The calibration",
    "fold": "The fold",
    "parameter": "A parameter",
    "test": "A test score, as named",
    "higher": "A metric: higher is better",
    "lower": "A metric: lower is better",
    LOG_LOSS: "Log loss",
    "ignore": "Not used",
}
THE_REST = "*"  # as a column's name among the roles: every column that is not understood
CALIBRATIONS = ("none", "platt", "isotonic")
# Model selection can break a tie by these, so they are kept with a model that has predictions.
_COSTS = ("fit_seconds", "predict_seconds", "size_bytes")

NOT_KNOWN = "numbers under a name that is not known"
KEPT_AS_PARAMETER = Caution(
    "{}: not known as a metric, so kept as a parameter. For a metric, say which it is, or whether "
    "higher or lower is better.",
    "column",
)


def understand_columns(
    table: Table, roles: Mapping[str, str] | None = None, registry: Registry = STANDARD
) -> list[Column]:
    """Give each column of `models_in_rows(table)` a role. `roles` are the user's answers."""
    table = models_in_rows(table)
    roles = dict(roles or {})
    rest = _checked_role(roles.pop(THE_REST)) if THE_REST in roles else ""
    given = {table.find(name): _checked_role(role) for name, role in roles.items()}
    chosen = _describing_columns(table, given) | given
    columns = [
        _with_role(table, name, chosen[name], registry)
        if name in chosen
        else _guess(table, name, registry)
        for name in table.names
    ]
    if rest in DESCRIBING:
        raise InputError(f"Only one column can be the {rest}. Name it.")

    def settle(columns: list[Column], given: Collection[str]) -> list[Column]:
        return settle_scores(table, without_regression(table, columns, given), given)

    settled = settle(columns, given)
    if rest:
        answered = {
            each.name: _with_role(table, each.name, rest, registry)
            for each in settled
            if each.role == "unknown"
        }
        columns = [answered.get(each.name, each) for each in columns]
        settled = settle(columns, [*given, *answered])
    return _with_few_questions(table, settled)


def as_details(columns: Iterable[Column]) -> list[Column]:
    """Turn the columns into learners and parameters, for models that have predictions."""

    def detail(column: Column) -> Column:
        is_score = is_any_score(column.name) and column.meaning == NOT_KNOWN
        if column.metric or is_score or (column.role == "unknown" and column.meaning != NOT_KNOWN):
            return Column(column.name, "ignore", "a score: these come from the predictions")
        if column.role in ("calibration", "problem"):
            return Column(column.name, "ignore", "the models have their own")
        is_cost = column.name in _COSTS and column.meaning != ROLES["ignore"].lower()
        if is_cost or column.role in ("unknown", "parameter"):
            return Column(column.name, "parameter", ROLES["parameter"].lower())
        return column

    return [detail(column) for column in columns]


def parse_roles(answers: Iterable[str]) -> dict[str, str]:
    """Parse answers written as COLUMN=ROLE into roles by column."""
    roles = {}
    for answer in answers:
        column, _, role = answer.rpartition("=")
        if not column or not role:
            raise InputError(f"Write {quoted(answer)} as COLUMN=ROLE, such as mean_test_score=AUC.")
        roles[column.strip()] = role.strip()
    return roles


def _checked_role(answer: str) -> str:
    if answer.casefold() in ROLES:
        return answer.casefold()
    role = parse_metric_name(answer).role
    if not role:
        raise InputError(
            f"A column cannot be {quoted(answer)}. Give a metric, such as AUC or roc_auc, or one "
            f"of {listed(ROLES, most=len(ROLES))}."
        )
    return role


def _describing_columns(table: Table, given: Mapping[str, str]) -> dict[str, str]:
    """Find the columns of the model's name, learner, problem, calibration and fold."""
    roles = {}
    spoken_for = (*given, split_column(table))
    free = [name for name in table.names if name not in spoken_for and table.text(name).count()]
    for role, known in DESCRIBING.items():
        taken = [name for name, each in given.items() if each == role]
        if len(taken) > 1:
            raise InputError(f"Only one column can be the {role}, not {listed(taken)}.")
        candidates = [name for word in known.words for name in free if name in Names(word)]
        if role == "name":
            candidates += [name for name in free[:1] if _holds_names(table, name)]
            # An id that repeats is a task's or a sweep's, and any other name is better.
            candidates.sort(key=lambda name: name in names.ID and not table.text(name).is_unique)
        if role == "learner":
            # Beside a column of names, "model" is the kind of model if its values repeat.
            kinds = (name for name in free if name in names.MODEL and name not in roles)
            candidates += [name for name in kinds if not table.text(name).is_unique]
        if role == "calibration":
            candidates = [name for name in candidates if _holds_calibrations(table, name)]
        if candidates and not taken:
            roles[candidates[0]] = role
    return roles


def _holds_names(table: Table, name: str) -> bool:
    described = any(name in known for known in DESCRIBING.values())
    if described or why_not_a_metric(name) or is_parameter(name):
        return False
    return bool(table.parse(name)[1].all()) and table.text(name).is_unique


def _holds_calibrations(table: Table, name: str) -> bool:
    return bool(table.text(name).dropna().str.casefold().isin(CALIBRATIONS).all())


def _guess(table: Table, name: str, registry: Registry) -> Column:
    if name in registry and name not in STANDARD and not holds_settings(table, name):
        return _known_metric(name, registry[name])
    if is_parameter(name):
        return _with_role(table, name, "parameter", registry)
    if what := why_not_a_metric(name):
        return Column(name, "ignore", f"{what}, not a metric")
    values, is_text = table.parse(name)
    numbers = np.count_nonzero(~np.isnan(values))
    if not numbers and not is_text.any():
        return Column(name, "ignore", "empty")
    if column := as_trainer_loss(table, name):
        return column
    if role := parse_metric_name(name).role:
        return _with_role(
            table, name, "parameter" if holds_settings(table, name) else role, registry
        )
    if is_bookkeeping(name):
        return Column(name, "ignore", "an id or a record of the run")

    if numbers <= is_text.sum():
        if name in METRIC_COLUMN and any(metric_named_elsewhere(table, n)[0] for n in table.names):
            return Column(name, "ignore", "names the metric")
        if name == split_column(table) and (split_of_rows(table) != "").all():
            return Column(name, "ignore", "names the rows that were scored")
        return _with_role(table, name, "parameter", registry)
    if (name in table.unnamed or name in names.INDEX) and (values == values.round()).all():
        return Column(name, "ignore", "row numbers")
    role, called = metric_named_elsewhere(table, name)
    if role:
        return as_metric(table, name, role, registry, called)
    return as_inner_metric(table, name, registry) or Column(name, "unknown", NOT_KNOWN)


def _known_metric(name: str, metric: Metric) -> Column:
    if metric.compute is not None:
        return Column(
            name, "ignore", "a metric of this workspace, which is computed and not stored"
        )
    role = "higher" if metric.higher_is_better else "lower"
    # The last table's "value" says little about this one's.
    notice = Caution(f"{{}}: as in an earlier table, {role} is taken to be better.", "column")
    meaning, split = f"imported before; {role} is better", parse_metric_name(name).split
    return Column(name, role, meaning, metric, split, notice=notice if is_any_score(name) else "")


def _with_role(table: Table, name: str, role: str, registry: Registry) -> Column:
    if role == "test":
        if not (named := parse_metric_name(name).role):
            return Column(name, "unknown", NOT_KNOWN)
        return replace(as_metric(table, name, named, registry), split="test")
    if role in STANDARD or role in (LOG_LOSS, *DIRECTIONS):
        return as_metric(table, name, role, registry)
    if role == "calibration" and not _holds_calibrations(table, name):
        meaning = f"a calibration must be one of {listed(CALIBRATIONS)}"
        return Column(name, "unknown", meaning, answers=("parameter", "ignore"))
    return Column(name, role, ROLES[role].lower())


def _with_few_questions(table: Table, columns: list[Column]) -> list[Column]:
    """Keep unknown numbers as parameters. If no metric is known, ask about the likeliest."""
    unknown = [each.name for each in columns if each.meaning == NOT_KNOWN]
    scores = {each.name: table.parse(each.name)[0] for each in columns if each.metric}
    values = {name: table.parse(name)[0] for name in unknown}
    fractional = [name for name in unknown if (values[name] > np.floor(values[name])).any()]
    has_scores = scores or any(each.answers or each.meaning == REGRESSION for each in columns)
    asked = [] if has_scores else list(filter(is_any_score, unknown)) or fractional or unknown

    def settled(name: str) -> Column:
        if name in asked:
            fitting = [x for x in ("AUC", LOG_LOSS) if as_metric(table, name, x, STANDARD).metric]
            return Column(name, "unknown", NOT_KNOWN, answers=(*fitting, *DIRECTIONS))
        rows = ~np.isnan(values[name])
        for other in scores if name in fractional else ():
            if np.array_equal(np.abs(values[name][rows]), np.abs(scores[other][rows])):
                return Column(name, "ignore", f"repeats {quoted(other)}")
        return Column(name, "parameter", NOT_KNOWN, notice=KEPT_AS_PARAMETER)

    return [settled(each.name) if each.name in values else each for each in columns]
