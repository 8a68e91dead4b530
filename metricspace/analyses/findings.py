"""The verdicts on the claims of 2004, and our results beside the published ones."""

from collections import Counter
from dataclasses import dataclass, replace

import pandas as pd

from metricspace.analyses.multiclass_map import bundled
from metricspace.analyses.parameters import Parameters
from metricspace.analyses.populations import population
from metricspace.analyses.scope import Scope
from metricspace.metrics.standard import TEN
from metricspace.problems.problem_data import ProblemData
from metricspace.space.correlation import between_pairs
from metricspace.space.population import Population
from metricspace.study.claims.evidence import Evidence, tree_and_bag
from metricspace.study.claims.published import Tables, against_2004, against_2006, best_scores
from metricspace.study.claims.verdicts import CLAIMS, MULTICLASS_CLAIMS, Finding, judge_claims
from metricspace.wording import listing


class FindingsParams(Parameters):
    multiclass: bool = False
    """Judge the claims on the multiclass problems, for which no results are published."""


@dataclass(frozen=True)
class Findings:
    claims: list[Finding]
    models: int  # of the original seven learners, on which the claims are judged
    control: pd.DataFrame  # by scaling and pair of metrics: the real and the shuffled distance
    published: dict[str, Tables]  # by year
    best_scores: pd.DataFrame

    @property
    def headline(self) -> str:
        counts = Counter(finding.verdict for finding in self.claims)
        unclipped = sum((f.unclipped or f.result).verdict == "holds" for f in self.claims)
        failing = {0: "none fails", 1: "1 fails"}.get(counts["fails"], f"{counts['fails']} fail")
        return (
            f"On {self.models:,} models of the original seven learners, {counts['holds']} of the "
            f"{len(self.claims)} claims hold in full and {counts['partly']} in part; {failing}. "
            f"Without clipping very poor scores at −1, {unclipped} hold in full."
        )

    @property
    def close_calls(self) -> str:
        if close := [finding for finding in self.claims if finding.is_close]:
            return f"Leaving out one problem changes the verdict on {_numbered(close)}."
        return "Leaving out one problem changes no verdict."

    @property
    def against_chance(self) -> str:
        """Describe what remains of the map, and of the claims about it, with shuffled scores."""
        normalized, rank = self.control.loc["normalized"], self.control.loc["rank"]
        survive = [c for c in self.claims if c.shuffled and c.shuffled.verdict == "holds"]
        real = [c for c in self.claims if c.on_rank and c.on_rank.verdict == "holds"]
        return (
            "With each metric's scores shuffled among the models, the normalized distances "
            f"correlate at {normalized['real'].corr(normalized['shuffled']):.2f} with the real "
            f"ones, and suffice for {_numbered(survive)} to hold. On ranks, shuffled distances "
            f"run from {rank['shuffled'].min():.2f} to {rank['shuffled'].max():.2f}, while the "
            f"real distances run from {rank['real'].min():.2f} to {rank['real'].max():.2f} and "
            f"support {_numbered(real)}."
        )

    @property
    def method(self) -> str:
        return (
            "A verdict is marked close if it changes when one problem is left out. The last three "
            "columns repeat the test without clipping at −1, on the rank scaling, and with "
            "shuffled scores. If a claim holds even on shuffled scores, only its verdict on the "
            f"rank scaling is evidence. {self.against_chance}"
        )

    @property
    def agreement(self) -> str:
        by_year = {year: tables.agreement["MEAN"] for year, tables in self.published.items()}
        return (
            "Our ranking of the learners has a rank correlation of "
            f"{by_year['2004']:.2f} with the table published in 2004, and of "
            f"{by_year['2006']:.2f} with that of 2006."
        )


@dataclass(frozen=True)
class Bagging:
    """One tree and a hundred bagged ones, on one problem."""

    reliability: pd.DataFrame  # model, predicted, observed, rows
    models: pd.DataFrame  # by name: learner, CAL and SLQ


def run(scope: Scope, params: FindingsParams) -> Findings:
    """Judge the claims on the bundled study, which nothing that a user has added can change."""
    evidence = Evidence.of(list(map(_whole_study, bundled(scope, params.multiclass).stored)))
    models, control = (
        sum(len(candidates.models) for candidates in evidence.trials),
        _control(evidence),
    )
    if params.multiclass:
        claims = judge_claims(evidence, MULTICLASS_CLAIMS)
        return Findings(claims, models, control, published={}, best_scores=pd.DataFrame())
    published = {"2004": against_2004(evidence), "2006": against_2006(evidence)}
    claims = judge_claims(evidence, CLAIMS)
    return Findings(claims, models, control, published, best_scores(evidence))


def bagging(data: ProblemData) -> Bagging:
    models = dict(
        zip(("One tree", "100 bagged trees"), tree_and_bag(_whole_study(data)), strict=True)
    )
    reliability = pd.concat(
        {name: data.curves[model].reliability() for name, model in models.items()}, names=["model"]
    )
    table = data.table
    scores = table.models[["learner"]].join(table.test[["CAL", "SLQ"]]).loc[list(models.values())]
    return Bagging(reliability.reset_index("model"), scores.set_axis(list(models)))


def _control(evidence: Evidence) -> pd.DataFrame:
    kinds = {"real": evidence, "shuffled": replace(evidence, shuffled=True)}
    tables = {
        scaling: pd.DataFrame(
            {kind: between_pairs(own.distances_by_scaling[scaling]) for kind, own in kinds.items()}
        )
        for scaling in ("normalized", "rank")
    }
    return pd.concat(tables, names=["scaling"])


def _numbered(claims: list[Finding]) -> str:
    numbers = [str(finding.number) for finding in claims]
    return f"claim{'s' * (len(numbers) > 1)} {listing(numbers)}" if numbers else "no claim"


def _whole_study(data: ProblemData) -> Population:
    """Gather every calibration, and the study's own ensembles."""
    metrics = [each for key, each in data.problem.task.standard.items() if key in (*TEN, "SLQ")]
    return population(data, metrics, also=list(data.table.models.index))
