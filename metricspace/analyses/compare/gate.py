"""The gate: is a candidate shown to be better than a baseline, or not worse?"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd
from scipy.special import ndtri

from metricspace.analyses.compare.differences import needed
from metricspace.analyses.compare.summary import name_metrics, what_is_needed
from metricspace.metrics.registry import Metric
from metricspace.stats.draws import LEVEL
from metricspace.stats.verdicts import POWER
from metricspace.wording import significant

REQUIREMENTS = ("better", "not-worse")
# A gain must be this many times the distance to its bound, to pass four times in five.
WITH_POWER = 1 + ndtri(POWER) / ndtri(1 - LEVEL)


@dataclass(frozen=True)
class Gate:
    require: str
    margin: float  # in each metric's own units
    table: pd.DataFrame  # by metric: least_gain, passed
    passed: bool
    summary: str


def check(
    require: str,
    margin: float,
    sides: pd.DataFrame,
    differences: pd.DataFrame,
    metrics: Mapping[str, Metric],
    rows: int,
) -> Gate:
    """Test the first of two sides. Every metric must pass, so the bounds need no correction for
    their number. An undefined bound never passes."""
    table = differences.set_index("metric")
    if require == "better":
        least, passed = margin, table["least_gain"] > margin
        claim = f"more than {margin:g} better than" if margin else "better than"
    else:
        least, passed = -margin, table["least_gain"] >= -margin
        claim = f"at most {margin:g} worse than" if margin else "no worse than"
    candidate, baseline = sides["name"]
    claim = f"shown to be {claim} “{baseline}” on"
    if passed.all():
        summary = f"Passed: “{candidate}” is {claim} {name_metrics(table.index, metrics)}."
    else:
        failed = table[~passed]
        summary = f"Failed: “{candidate}” is not {claim} {name_metrics(failed.index, metrics)}."
        summary = " ".join([summary, *_reasons(failed, least, metrics, rows)])
    bounds = table[["least_gain"]].assign(passed=passed)
    return Gate(require, margin, bounds, bool(passed.all()), summary)


def _reasons(
    failed: pd.DataFrame, least: float, metrics: Mapping[str, Metric], rows: int
) -> Iterator[str]:
    """Tell a candidate that falls short from one that needs more rows or seeds to pass."""
    bounds = failed["least_gain"]
    gains = failed["difference"].where(failed["higher_is_better"], -failed["difference"])
    if undefined := list(failed.index[bounds.isna()]):
        yield f"An undefined metric cannot pass: {name_metrics(undefined, metrics)}."
    for metric in bounds.index[bounds < 0][:1]:
        worst = significant(-bounds[metric])
        yield f"On {metrics[metric].in_sentence} it may be up to {worst} worse."
    if not undefined and (gains > least).all() and not failed["tied"].any():
        growth = (WITH_POWER * (gains - bounds) / (gains - least)) ** 2
        lacking = what_is_needed(*needed(failed, growth.to_numpy(), rows).max())
        yield f"If these are the true scores, it would pass with {lacking}."
