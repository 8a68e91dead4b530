"""The gate: is a candidate shown to be better than a baseline, or not worse?"""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd
from scipy.special import ndtri

from metricspace.analyses.results.comparison import ComparisonResult
from metricspace.errors import InputError
from metricspace.stats.draws import LEVEL
from metricspace.stats.verdicts import POWER
from metricspace.wording import about, listed, listing, quoted, significant

REQUIREMENTS = ("better", "not-worse")
# A gain must be this many times the reach of its bound, to pass four times in five.
WITH_POWER = 1 + ndtri(POWER) / ndtri(1 - LEVEL)


@dataclass(frozen=True)
class Requirement:
    kind: str
    margin: float  # in each metric's own units

    def is_met(self, least_gains: pd.Series) -> pd.Series:
        """An undefined bound meets neither requirement."""
        return least_gains > self.margin if self.kind == "better" else least_gains >= -self.margin

    def __str__(self) -> str:
        if self.kind == "better":
            return f"more than {self.margin:g} better than" if self.margin else "better than"
        return f"at most {self.margin:g} worse than" if self.margin else "no worse than"


def requirement(kind: str | None, margin: str | float | None) -> Requirement | None:
    """Check what the user asks for, if anything."""
    if kind is None:
        if margin is not None:
            raise InputError(f"A margin needs a requirement: {listed(REQUIREMENTS)} are possible.")
        return None
    if kind not in REQUIREMENTS:
        raise InputError(
            f"There is no requirement {quoted(kind)}. Choose from {listed(REQUIREMENTS)}."
        )
    try:
        size = float(margin or 0)
    except ValueError:
        size = math.nan
    if not 0 <= size < math.inf:
        raise InputError(f"The margin must be a number of 0 or more, not {quoted(margin)}.")
    return Requirement(kind, size)


class Gate:
    """A requirement on the first of two compared models, the candidate.

    Every metric must pass, so their bounds need no correction for their number.
    """

    def __init__(self, found: ComparisonResult, required: Requirement) -> None:
        self.required, differences = required, found.comparison.differences.set_index("metric")
        self.table = differences[["least_gain"]].assign(
            passed=required.is_met(differences["least_gain"])
        )
        self.passed = bool(self.table["passed"].all())
        candidate, baseline = found.comparison.models["name"]
        claim = f"shown to be {required} “{baseline}” on"
        if self.passed:
            self.summary = f"Passed: “{candidate}” is {claim} {listing(list(differences.index))}."
            return
        failed = differences[~self.table["passed"]]
        self.summary = " ".join(
            [
                f"Failed: “{candidate}” is not {claim} {listing(list(failed.index))}.",
                *self._why(failed, found.rows),
            ]
        )

    def _why(self, failed: pd.DataFrame, rows: int) -> list[str]:
        """Tell a candidate that falls short from rows that are too few to show that it does not."""
        required, bounds = self.required, failed["least_gain"]
        gains = failed["difference"].where(failed["higher_is_better"], -failed["difference"])
        room = gains - (required.margin if required.kind == "better" else -required.margin)
        sentences = []
        if undefined := list(failed.index[bounds.isna()]):
            sentences.append(f"An undefined metric cannot pass: {listing(undefined)}.")
        if (bounds < 0).any():
            metric = bounds.index[bounds < 0][0]
            sentences.append(f"On {metric} it may be up to {significant(-bounds[metric])} worse.")
        if not undefined and (room > 0).all() and not failed["tied"].any():
            needed = rows * (WITH_POWER * (gains - bounds) / room).max() ** 2
            sentences.append(
                f"If the scores seen are the true ones, about {about(needed)} test rows would pass."
            )
        return sentences


def as_answer(found: ComparisonResult, gate: Gate | None) -> dict[str, Any]:
    """Describe a comparison of two models, as the API and the command both give it."""
    differences = found.table.set_index("metric")
    answer = {
        "metrics": _with_nulls(differences[["difference", "low", "high"]]).to_dict("index"),
        "winners": differences["winner"].to_dict(),
        "tests": _with_nulls(found.comparison.tests[["test", "metric", "p", "p_holm"]]).to_dict(
            "records"
        ),
        "rows": found.rows,
        "summary": (gate or found).summary,
        "passed": gate and gate.passed,
        "gate": None,
        "notices": found.notices,
    }
    if gate:
        answer["gate"] = {
            "require": gate.required.kind,
            "margin": gate.required.margin,
            "metrics": _with_nulls(gate.table).to_dict("index"),
        }
    return answer


def _with_nulls(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype(object).where(table.notna(), None)
