"""What each column of a model × metric table is. An open question is a role too: "unknown"."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from metricspace.errors import InputError
from metricspace.metrics.registry import Metric, Registry
from metricspace.metrics.standard import STANDARD
from metricspace.readers import names
from metricspace.readers.metric_names import (
    BITS_PER_NAT,
    LOG_LOSS,
    parse_metric_name,
    why_not_a_metric,
)
from metricspace.readers.names import Names, normalize
from metricspace.readers.table import Table
from metricspace.wording import listed, quoted

ROLES = {
    "name": "The model's name",
    "learner": "The learner",
    "problem": "The problem",
    "calibration": "The calibration",
    "parameter": "A parameter",
    "higher": "A metric: higher is better",
    "lower": "A metric: lower is better",
    LOG_LOSS: "Log loss in nats",
    "ignore": "Not used",
}
THE_REST = "*"  # as a column's name among the roles: every column that would be a question
CALIBRATIONS = ("none", "platt", "isotonic")

# For each role that one column fills, its names from the most to the least telling.
_DESCRIBING = {
    "name": Names("name model_name run_name tags_mlflow_run_name model model_id run run_id id"),
    "learner": Names(
        "learner algorithm algo estimator classifier method family model_type estimator_name "
        "tags_estimator_name"
    ),
    "problem": Names("problem dataset data_set dataset_name task"),
    "calibration": Names("calibration"),
}
_PARAMETER_PREFIX = Names("param params parameter parameters config hparams hp")
_PARAMETERS = Names(
    "c k gamma alpha lambda degree lr learning_rate eta depth max_depth n_estimators n_neighbors "
    "num_leaves max_features min_samples_leaf min_samples_split subsample epoch epochs max_iter "
    "batch_size dropout momentum weight_decay seed random_state threshold fold iter n_resources "
    "stack_level"
)
_BOOKKEEPING = Names(
    "experiment_id status state artifact_uri source_type source_name user eval_metric can_infer"
)
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Column:
    name: str
    role: str  # a key of ROLES, a standard metric's id, or "unknown"
    meaning: str
    metric: Metric | None = None
    split: str = "test"
    factor: float = 1.0  # brings the values to the metric's sign and unit


def understand_columns(
    table: Table, roles: Mapping[str, str] | None = None, registry: Registry = STANDARD
) -> list[Column]:
    """`roles` are the user's answers and corrections, by column."""
    roles = dict(roles or {})
    rest = _checked_role(roles.pop(THE_REST)) if THE_REST in roles else ""
    given = {table.find(name): _checked_role(role) for name, role in roles.items()}
    chosen = _describing_columns(table, given) | given
    columns = [
        _as(table, name, chosen[name], registry)
        if name in chosen
        else _guess(table, name, registry)
        for name in table.names
    ]
    columns = _without_rivals(table, columns, given)
    if rest in _DESCRIBING:
        raise InputError(f"Only one column can be the {rest}. Name it.")
    if rest:
        answered = [
            _as(table, each.name, rest, registry) if each.role == "unknown" else each
            for each in columns
        ]
        columns = _without_rivals(table, answered, given)
    return _with_test_scores(columns)


def looks_like_score_table(table: Table) -> bool:
    """Whether the rows seem to be models, rather than cases."""
    if any(name in names.LABEL for name in table.names):
        return False
    return any(
        normalize(name) in ("mean_test_score", "score_val", "score_test")
        or (parse_metric_name(name).role and table.is_numeric(name))
        for name in table.names
    )


def parse_roles(answers: Iterable[str]) -> dict[str, str]:
    """Roles by column, from answers written as COLUMN=ROLE."""
    roles = {}
    for answer in answers:
        column, _, role = answer.rpartition("=")
        if not column or not role:
            raise InputError(f"Write {quoted(answer)} as COLUMN=ROLE, such as mean_test_score=AUC.")
        roles[column.strip()] = role.strip()
    return roles


def parameter_name(header: str) -> str:
    """The header without the mark of a parameter: "C" for "param_C" and "params.C"."""
    for separator in "./_":
        prefix, _, name = header.partition(separator)
        if name and prefix in _PARAMETER_PREFIX:
            return name
    return header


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
    """The one column, where there is one, for the name, learner, problem and calibration."""
    found = {}
    free = [name for name in table.names if name not in given and table.text(name).notna().any()]
    for role, known in _DESCRIBING.items():
        taken = [name for name, each in given.items() if each == role]
        if len(taken) > 1:
            raise InputError(f"Only one column can be the {role}, not {listed(taken)}.")
        candidates = [name for word in known.words for name in free if name in Names(word)]
        if role == "name":
            candidates += [name for name in free[:1] if _holds_names(table, name)]
        if role == "learner":
            # Beside a column of names, "model" is the kind of model if its values repeat.
            kinds = (name for name in free if name in names.MODEL and name not in found)
            candidates += [name for name in kinds if not table.text(name).is_unique]
        if role == "calibration":
            candidates = [name for name in candidates if _holds_calibrations(table, name)]
        if candidates and not taken:
            found[candidates[0]] = role
    return found


def _holds_names(table: Table, name: str) -> bool:
    described = any(name in known for known in _DESCRIBING.values())
    if described or why_not_a_metric(name) or parameter_name(name) != name or name == "params":
        return False
    return bool(table.parse(name)[1].all()) and table.text(name).is_unique


def _holds_calibrations(table: Table, name: str) -> bool:
    return bool(table.text(name).dropna().str.casefold().isin(CALIBRATIONS).all())


def _guess(table: Table, name: str, registry: Registry) -> Column:
    if name in registry and name not in STANDARD:
        return _known_metric(name, registry[name])
    if parameter_name(name) != name or name in _PARAMETERS or name in _PARAMETER_PREFIX:
        return _as(table, name, "parameter", registry)
    if what := why_not_a_metric(name):
        return Column(name, "ignore", f"{what}, not a metric")
    if role := parse_metric_name(name).role:
        return _as(table, name, role, registry)
    if name in _BOOKKEEPING or name in _DESCRIBING["name"] or name.casefold().startswith("tags."):
        return Column(name, "ignore", "an id or a record of the run")

    values, is_text = table.parse(name)
    numbers = np.count_nonzero(~np.isnan(values))
    if not numbers and not is_text.any():
        return Column(name, "ignore", "empty")
    if numbers <= is_text.sum():
        return _as(table, name, "parameter", registry)
    if (name in table.unnamed or name in names.INDEX) and (values == values.round()).all():
        return Column(name, "ignore", "row numbers")
    if role := _autogluon_role(table, name):
        return _as(table, name, role, registry)
    return Column(name, "unknown", "numbers under a name that is not known")


def _known_metric(name: str, metric: Metric) -> Column:
    if metric.compute is not None:
        return Column(
            name, "ignore", "a metric of this workspace, which is computed and not stored"
        )
    role = "higher" if metric.higher_is_better else "lower"
    return Column(name, role, f"imported before; {role} is better", metric)


def _autogluon_role(table: Table, name: str) -> str:
    """An AutoGluon leaderboard names its metric in a column, and makes higher better."""
    if normalize(name) not in ("score_val", "score_test"):
        return ""
    naming = [each for each in table.names if normalize(each) == "eval_metric"]
    metrics = table.text(naming[0]).dropna().unique() if naming else []
    if len(metrics) != 1:
        return ""
    role = parse_metric_name(metrics[0]).role
    return "higher" if role in ("", "lower") else role


def _as(table: Table, name: str, role: str, registry: Registry) -> Column:
    if role in STANDARD or role == LOG_LOSS:
        return _standard_metric(table, name, role)
    if role in ("higher", "lower"):
        return _imported_metric(table, name, role, registry)
    if role == "calibration" and not _holds_calibrations(table, name):
        return Column(name, "unknown", f"a calibration must be one of {listed(CALIBRATIONS)}")
    return Column(name, role, ROLES[role].lower())


def _standard_metric(table: Table, name: str, role: str) -> Column:
    metric = STANDARD["MXE" if role == LOG_LOSS else role]
    values = table.parse(name)[0]
    finite = values[np.isfinite(values)]
    factor, changes = 1.0, []
    negated = not metric.higher_is_better and (finite <= 0).all() and (finite < 0).any()
    if negated:
        factor, changes = -1.0, ["with the sign turned back"]
    # The tools that negate a log loss all give it in nats.
    if role == LOG_LOSS or (role == "MXE" and negated):
        factor *= BITS_PER_NAT
        changes.append("converted from nats to bits")
    if metric.higher_is_better and metric.range[1] == 1 and _are_percentages(finite):
        factor, changes = 0.01, ["converted from percent"]

    low, high = metric.range
    converted = values * factor
    outside = np.isfinite(values) & ((converted < low - _ROUNDING) | (converted > high + _ROUNDING))
    if outside.any():
        row = int(outside.argmax())
        found = f"{table.unit} {table.lines[row]} has {table.cell(row, name)}"
        return Column(name, "unknown", f"{metric.id} runs from {low:g} to {high:g}, but {found}")
    meaning = ", ".join([f"{metric.id} ({metric.name})", *changes])
    return Column(name, role, meaning, metric, parse_metric_name(name).split, factor)


def _are_percentages(values: np.ndarray) -> bool:
    """A column with both 0.85 and 85 is neither fractions nor percentages."""
    sizes = np.abs(values[values != 0])
    return bool(sizes.size and sizes.min() > 1 and np.median(sizes) > 5 and sizes.max() <= 100)


def _imported_metric(table: Table, name: str, role: str, registry: Registry) -> Column:
    """Its id is the name's stem, unless a different metric has that already."""
    parsed, higher = parse_metric_name(name), role == "higher"
    stem = ("neg_" * parsed.negated + parsed.stem)[:60] or "metric"
    values = table.parse(name)[0]
    if parsed.role == "lower" and not higher and (values < 0).any() and not (values > 0).any():
        higher, role, stem = True, "higher", f"neg_{stem}"  # AutoGluon negates without saying so
    by_id = {metric.id.casefold(): metric for metric in registry.values()}
    while (other := by_id.get(stem)) and (other.compute or other.higher_is_better != higher):
        stem += f"_{role}"
    metric = other or Metric(stem, stem.replace("_", " "), "custom", higher, zero="population")
    return Column(name, role, f"the metric {metric.id}; {role} is better", metric, parsed.split)


def _without_rivals(table: Table, columns: list[Column], given: Mapping[str, str]) -> list[Column]:
    """Of two columns for one metric, the second is spare if they agree, and else a question."""
    settled, firsts = {}, dict[tuple[str, str], Column]()
    for column in sorted(columns, key=lambda each: each.name not in given):
        if column.metric is None:
            continue
        first = firsts.setdefault((column.metric.id, column.split), column)
        if first is column:
            continue
        ours, theirs = (table.parse(each.name)[0] * each.factor for each in (column, first))
        if np.allclose(ours, theirs, rtol=1e-9, atol=0, equal_nan=True):
            settled[column.name] = Column(column.name, "ignore", f"repeats {quoted(first.name)}")
        else:
            meaning = f"reads as {column.metric.id}, as {quoted(first.name)} does"
            settled[column.name] = Column(column.name, "unknown", meaning)
    return [settled.get(column.name, column) for column in columns]


def _with_test_scores(columns: list[Column]) -> list[Column]:
    """A metric's only scores are the ones reported, whatever rows they were measured on."""
    tested = {each.metric.id for each in columns if each.metric and each.split == "test"}

    def placed(column: Column) -> Column:
        if column.metric is None or column.split == "test":
            return column
        if column.metric.id in tested:
            return replace(column, meaning=f"{column.meaning}, on validation")
        return replace(column, split="test")

    return [placed(column) for column in columns]
