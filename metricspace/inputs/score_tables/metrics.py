"""Read a score table's column as a metric, if its values can be that metric's."""

from dataclasses import dataclass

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
)
from metricspace.metrics.registry import Metric, Registry
from metricspace.metrics.standard import STANDARD

_ROUNDING = 1e-6


@dataclass(frozen=True)
class Column:
    name: str
    role: str  # a key of ROLES, a standard metric's id, or "unknown"
    meaning: str
    metric: Metric | None = None
    split: str = "test"  # the rows that the scores were measured on
    factor: float = 1.0  # brings the values to the metric's sign and unit
    notice: str = ""  # a guess that the user should hear of; "{}" stands for the columns

    def values(self, table: Table) -> np.ndarray:
        """In the metric's sign and unit, NaN for any text."""
        return table.parse(self.name)[0] * self.factor


def as_metric(table: Table, name: str, role: str, registry: Registry, called: str = "") -> Column:
    """`role` is a standard id, LOG_LOSS, "higher" or "lower". `called` names a metric not ours."""
    if role in ("higher", "lower"):
        return _imported_metric(table, name, role, registry, called or name)
    return _standard_metric(table, name, role)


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
    """The role and the name of the metric that another column gives for a "score" or "value"."""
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
    factor, changes = 1.0, []
    # Tools that only maximize negate a loss, and those that only minimize negate the others.
    negated = metric.range[0] == 0 and (finite <= 0).all() and (finite < 0).any()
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
    notice = f"{{}}: read as {meaning}." if changes else ""
    return Column(name, role, meaning, metric, parse_metric_name(name).split, factor, notice)


def _are_percentages(values: np.ndarray) -> bool:
    """A column with both 0.85 and 85 is neither fractions nor percentages."""
    sizes = np.abs(values[values != 0])
    return bool(sizes.size and sizes.min() > 1 and np.median(sizes) > 5 and sizes.max() <= 100)


def _imported_metric(table: Table, name: str, role: str, registry: Registry, called: str) -> Column:
    """Its id is the stem of what it is called, unless a different metric has that already."""
    parsed, higher = parse_metric_name(called), role == "higher"
    stem = "train_" * (parsed.split == "training") + "neg_" * parsed.negated + parsed.stem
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
