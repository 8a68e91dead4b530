"""The verdicts on the claims of 2004, and our results beside the published ones."""

from collections import Counter
from dataclasses import dataclass, replace

import pandas as pd

from metricspace.catalog.records import Problem
from metricspace.errors import UnavailableError
from metricspace.explorer.explorer import Explorer, cached
from metricspace.explorer.populations import population
from metricspace.explorer.selection import STUDY_ENSEMBLES, Selection, selected_problems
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
    trees_and_bags: dict[str, tuple[str, str]]  # two model ids a problem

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


@cached
def findings(explorer: Explorer) -> Findings:
    problems = selected_problems(explorer, Selection())
    if not problems:
        raise UnavailableError("The findings need the bundled study, which this copy lacks.")
    evidence = Evidence([_whole_study(explorer, problem) for problem in problems])
    return Findings(
        claims=judge_claims(evidence),
        models=sum(len(each.models) for each in evidence.trials),
        published={"2004": against_2004(evidence), "2006": against_2006(evidence)},
        best_scores=best_scores(evidence),
        trees_and_bags={each.problem: tree_and_bag(each) for each in evidence.populations},
    )


def bagging(explorer: Explorer, problem_id: str) -> Bagging:
    pairs = findings(explorer).trees_and_bags
    if problem_id not in pairs:
        raise UnavailableError(f"Choose one of the bundled problems: {', '.join(pairs)}.")
    models = dict(zip(("One tree", "100 bagged trees"), pairs[problem_id], strict=True))
    catalog = explorer.catalog
    curves = {name: catalog.curves(model) for name, model in models.items()}
    reliability = pd.concat(
        {name: curve.reliability() for name, curve in curves.items() if curve}, names=["model"]
    )
    table = catalog.table(problem_id)
    scores = table.models[["learner"]].join(table.test[["CAL", "SLQ"]]).loc[list(models.values())]
    return Bagging(reliability.reset_index("model"), scores.set_axis(list(models)))


def _whole_study(explorer: Explorer, problem: Problem) -> Population:
    """All calibrations and the study's own ensembles, and nothing that a user has added."""
    models = explorer.catalog.table(problem.id).models
    metrics = STANDARD.select([*TEN, "SLQ"])
    whole = population(explorer, problem, metrics, also=list(models.index))
    keep = (whole.models["origin"] == "study") | (
        (whole.models["origin"] == "ensemble") & whole.models["learner"].isin(STUDY_ENSEMBLES)
    )
    return replace(
        whole, models=whole.models[keep], test=whole.test[keep], validation=whole.validation[keep]
    )
