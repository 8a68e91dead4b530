"""Read a score table's column as a metric, if its values can be that metric's."""

import re
from dataclasses import dataclass, replace

import numpy as np

from metricspace.inputs.formats.cells import looks_like_number
from metricspace.inputs.formats.table import Table
from metricspace.inputs.roles.names import normalize
from metricspace.inputs.score_tables.layouts import METRIC_COLUMN
from metricspace.inputs.score_tables.metric_names import (
    BITS_PER_NAT,
    LOG_LOSS,
    is_any_score,
    is_parameter,
    parameter_name,
    parse_metric_name,
    why_not_a_metric,
)
from metricspace.metrics.registry import Metric, Registry
from metricspace.metrics.standard import STANDARD
from metricspace.wording import Caution

_ROUNDING = 1e-6
DIRECTIONS = ("higher", "lower")


@dataclass(frozen=True)
class Column:
    name: str
    role: str  # a key of ROLES, a standard metric's id, or "unknown"
    meaning: str
    metric: Metric | None = None
    split: str = "test"  # the rows that the scores were measured on
    factor: float = 1.0  # brings the values to the metric's sign and unit
    notice: str = ""  # a guess that the user should hear of; "{}" stands for the columns
    answers: tuple[str, ...] = ()  # for an "unknown" column, the roles that would settle it

    @property
    def title(self) -> str:
        """The metric's name. A log loss is stored in bits, but shown in nats."""
        is_in_nats = abs(self.factor) == BITS_PER_NAT
        return "Log loss" if is_in_nats else self.metric.name if self.metric else ""

    def values(self, table: Table) -> np.ndarray:
        """Read the values in the metric's sign and unit, with NaN for any text."""
        return table.parse(self.name)[0] * self.factor


def as_metric(table: Table, name: str, role: str, registry: Registry, called: str = "") -> Column:
    """Read a column as a standard id, LOG_LOSS, "higher" or "lower". `called` is its name."""
    if role in DIRECTIONS:
        return _imported_metric(table, name, role, registry, called or name)
    return _standard_metric(table, name, role)


def as_inner_metric(table: Table, name: str, registry: Registry) -> Column | None:
    """Read a column as the metric inside its name, as in "clip_accuracy", if its values fit.

    It is our metric only if no other column claims that. Otherwise it keeps its own name.
    """
    parsed = parse_metric_name(name)
    if not parsed.inner_role or is_parameter(name) or why_not_a_metric(name):
        return None
    values = table.parse(name)[0]
    column = as_metric(table, name, parsed.inner_role, registry)
    if column.metric is None or not (values > np.floor(values)).any():  # grad_acc is a setting
        return None
    # An unmarked "accuracy" beside "x_test_acc" is a rival too: either may be the test score.
    rivals = [
        other
        for other in table.names
        if (each := parse_metric_name(other)).stem != parsed.stem
        and (each.role or each.inner_role) == parsed.inner_role
        and not why_not_a_metric(other)
        and not is_parameter(other)
    ]
    if rivals or not parsed.is_prefixed:
        direction = "higher" if column.metric.higher_is_better else "lower"
        return as_metric(table, name, direction, registry)
    return replace(column, notice=Caution(f"{{}}: read as {column.meaning}.", "column"))


def as_trainer_loss(table: Table, name: str) -> Column | None:
    """Read a held-out loss of Hugging Face's Trainer, which for a classifier is the log loss."""
    if normalize(name) not in ("eval_loss", "test_loss") or (table.parse(name)[0] < 0).any():
        return None
    scored = map(parse_metric_name, table.names)
    if not any(each.split == "eval" and each.role in ("ACC", "AUC", "FSC") for each in scored):
        return None
    column = _standard_metric(table, name, LOG_LOSS)
    notice = f"{{}}: read as {column.meaning}. If it is another loss, say that lower is better."
    return replace(column, notice=Caution(notice, "column"))


def holds_settings(table: Table, name: str) -> bool:
    """Whether a column named like a metric holds a setting, as loss=hinge or precision=16 does."""
    values, is_text = table.parse(name)
    numbers = values[~np.isnan(values)]
    if not numbers.size:
        return not any(looks_like_number(table.cell(row, name)) for row in is_text.nonzero()[0][:9])
    parsed = parse_metric_name(name)
    if parsed.split:
        return False
    if parsed.role == "lower":
        return len(numbers) > 1 and parsed.stem.endswith("_loss") and set(numbers) <= {0, 1}
    return parsed.stem == "precision" and set(numbers) <= {8, 16, 32, 64}


def metric_named_elsewhere(table: Table, name: str) -> tuple[str, str]:
    """Find the role and name that another column gives to the metric in "score" or "value"."""
    parsed = parse_metric_name(name)
    for other in table.names if is_any_score(name) else ():
        # AutoGluon's eval_metric and scikit-learn's scoring name a scorer: higher is better.
        is_scorer = normalize(other) == "eval_metric" or parameter_name(other) == "scoring"
        if is_scorer:
            applies = parsed.stem == "score" and bool(parsed.split)
        else:
            applies = other in METRIC_COLUMN and not is_parameter(other)
        if applies and len(metrics := table.text(other).dropna().unique()) == 1:
            if role := parse_metric_name(metrics[0]).role:
                return role, metrics[0]
            if is_scorer and metrics[0] != "None" and metrics[0].isidentifier():
                return "higher", metrics[0]
    return "", ""


def _standard_metric(table: Table, name: str, role: str) -> Column:
    metric = STANDARD["MXE" if role == LOG_LOSS else role]
    values = table.parse(name)[0]
    finite = values[np.isfinite(values)]
    factor, changes, title = 1.0, [], metric.name
    # Tools that only maximize negate a loss, and those that only minimize negate the others.
    negated = metric.range[0] == 0 and (finite <= 0).all() and (finite < 0).any()
    if negated:
        factor, changes = -1.0, ["negated, so the sign is flipped"]
    # The tools that negate a log loss all give it in nats.
    if role == LOG_LOSS or (role == "MXE" and negated):
        factor *= BITS_PER_NAT
        title = "Log loss"
    if metric.higher_is_better and metric.range[1] == 1 and _are_percentages(finite):
        factor, changes = 0.01, ["converted from percent"]

    low, high = metric.range
    converted = values * factor
    outside = np.isfinite(values) & ((converted < low - _ROUNDING) | (converted > high + _ROUNDING))
    if outside.any():
        row = int(outside.argmax())
        example = f"{table.unit} {table.lines[row]} has {table.cell(row, name)}"
        meaning = f"{title} runs from {low:g} to {high:g}, but {example}"
        return Column(name, "unknown", meaning, answers=(*DIRECTIONS, "ignore"))
    meaning = ", ".join([title, *changes])
    notice = f"{{}}: {changes[0]}." if changes else ""
    return Column(name, role, meaning, metric, parse_metric_name(name).split, factor, notice)


def _are_percentages(values: np.ndarray) -> bool:
    """Whether the values are percentages. A column with both 0.85 and 85 is not."""
    sizes = np.abs(values[values != 0])
    return bool(sizes.size and sizes.min() > 1 and sizes.max() <= 100 and np.median(sizes) > 5)


def _imported_metric(table: Table, name: str, role: str, registry: Registry, called: str) -> Column:
    """Make the column a new metric, whose id is its stem unless another metric has that."""
    parsed, higher = parse_metric_name(called), role == "higher"
    stem = "train_" * (parsed.split == "training") + "neg_" * parsed.negated + parsed.stem
    if re.search(r"(?<=[\s_(\[])[-−]1\W*$", called):  # "recall -1" is not "recall 1"
        stem = stem.removesuffix("1") + "minus_1"
    stem = stem[:60] or "metric"
    values = table.parse(name)[0]
    # A bare "loss" is whatever a search minimized, and may well be below 0.
    is_named_loss = parsed.role == "lower" and parsed.stem != "loss"
    if is_named_loss and not higher and (values < 0).any() and not (values > 0).any():
        higher, role, stem = True, "higher", f"neg_{stem}"  # AutoGluon negates without saying so
    by_id = {metric.id.casefold(): metric for metric in registry.values()}
    while (other := by_id.get(stem)) and (other.compute or other.higher_is_better != higher):
        stem += f"_{role}"
    metric = other or Metric(stem, stem.replace("_", " "), "custom", higher, zero="population")
    meaning = f"the metric {metric.id}; {role} is better"
    return Column(name, role, meaning, metric, parse_metric_name(name).split)
