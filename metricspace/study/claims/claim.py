"""A claim is a function of the scores that returns its figures and the conditions it must meet."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from metricspace.metrics.standard import STANDARD
from metricspace.study.claims.evidence import Evidence

# How metrics and learners are written inside a sentence.
NAMES = {key: metric.in_sentence for key, metric in STANDARD.items()} | {
    "SVM": "SVMs",
    "ANN": "neural nets",
    "DT": "single trees",
    "KNN": "nearest neighbours",
    "BAG-DT": "bagged trees",
    "BST-DT": "boosted trees",
    "BST-STMP": "boosted stumps",
}

Verdict = Literal["holds", "partly", "fails"]


@dataclass(frozen=True)
class Result:
    summary: str  # what we measured, in a sentence
    conditions: Mapping[str, bool]
    figures: pd.DataFrame  # one row per thing measured, one column per series
    measure: str  # what the figures are
    focus: tuple[str, ...] = ()  # the rows that the claim is about
    limit: float | None = None  # the value that the figures are compared with

    @property
    def verdict(self) -> Verdict:
        met = self.conditions.values()
        return "holds" if all(met) else "partly" if any(met) else "fails"


@dataclass(frozen=True)
class Claim:
    number: int
    text: str
    rule: str  # when it holds
    judge: Callable[[Evidence], Result]


def claim(number: int, text: str, rule: str) -> Callable[[Callable[[Evidence], Result]], Claim]:
    return lambda judge: Claim(number, text, rule, judge)
