"""The verdicts on the claims of 2004, and our results beside the published ones."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from metricspace.analyses.populations import population
from metricspace.analyses.scope import Scope
from metricspace.catalog.problem_data import ProblemData
from metricspace.errors import UnavailableError
from metricspace.metrics.standard import STANDARD, TEN
from metricspace.space.population import Population
from metricspace.study.claims.about_learners import tree_and_bag
from metricspace.study.claims.evidence import Evidence
from metricspace.study.claims.published import Tables, against_2004, against_2006, best_scores
from metricspace.study.claims.verdicts import Finding, judge_claims


@dataclass(frozen=True)
class Findings:
    claims: list[Finding]
    models: int  # of the original seven learners, on which the claims are judged
    published: dict[str, Tables]  # by year
    best_scores: pd.DataFrame

    @property
    def headline(self) -> str:
        counts = Counter(finding.verdict for finding in self.claims)
        unfloored = sum((f.without_floor or f.result).verdict == "holds" for f in self.claims)
        failing = {0: "none fails", 1: "1 fails"}.get(counts["fails"], f"{counts['fails']} fail")
        return (
            f"On {self.models:,} models of the original seven learners, {counts['holds']} of the "
            f"{len(self.claims)} claims hold in full and {counts['partly']} in part; {failing}. "
            f"Without the floor on very poor scores, {unfloored} hold in full."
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


def findings(scope: Scope) -> Findings:
    """Judge the claims on the bundled study, which nothing that a user has added can change."""
    if not (problems := scope.study()):
        raise UnavailableError("The findings need the bundled study, which this copy lacks.")
    evidence = Evidence(list(map(_whole_study, problems)))
    return Findings(
        claims=judge_claims(evidence),
        models=sum(len(each.models) for each in evidence.trials),
        published={"2004": against_2004(evidence), "2006": against_2006(evidence)},
        best_scores=best_scores(evidence),
    )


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


def _whole_study(data: ProblemData) -> Population:
    """Gather every calibration, and the study's own ensembles."""
    return population(data, STANDARD.select([*TEN, "SLQ"]), also=list(data.table.models.index))
