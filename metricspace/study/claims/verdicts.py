"""Judge every claim, with the floor and without."""

from dataclasses import dataclass

from metricspace.study.claims import about_learners, about_metrics
from metricspace.study.claims.claim import Claim, Result, Verdict
from metricspace.study.claims.evidence import Evidence

CLAIMS = (
    about_metrics.few_dimensions,
    about_metrics.consistent,
    about_metrics.ordering_clusters,
    about_metrics.cal_is_apart,
    about_metrics.rms_is_central,
    about_metrics.threshold_is_loose,
    about_metrics.lift_orders,
    about_metrics.representatives,
    about_metrics.sar_correlates,
    about_metrics.sar_chooses,
    about_learners.none_dominates,
    about_learners.boosting_orders,
    about_learners.svms_and_nets_lead,
    about_learners.stragglers,
    about_learners.bagging_calibrates,
    about_learners.platt_repairs,
    about_learners.ensembles_win,
)


@dataclass(frozen=True)
class Finding:
    number: int
    claim: str
    rule: str
    result: Result
    without_floor: Result | None  # None where the floor changes none of the claim's figures

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict


def judge_claims(evidence: Evidence) -> list[Finding]:
    unfloored = Evidence(evidence.populations, floor=False)
    return [_judge(claim, evidence, unfloored) for claim in CLAIMS]


def _judge(claim: Claim, evidence: Evidence, unfloored: Evidence) -> Finding:
    result, other = claim.judge(evidence), claim.judge(unfloored)
    depends = not result.figures.equals(other.figures)
    return Finding(claim.number, claim.text, claim.rule, result, other if depends else None)
