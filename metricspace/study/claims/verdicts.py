"""Test every claim, and check how robust its verdict is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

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
# The claims that read the distances of one scaling. The first reads those of all three.
ABOUT_THE_MAP = CLAIMS[1:7]
# The others are about binary learners and calibrators.
MULTICLASS_CLAIMS = CLAIMS[:11]


@dataclass(frozen=True)
class Finding:
    number: int
    claim: str
    rule: str
    result: Result
    unclipped: Result | None  # None if clipping at −1 changes none of the claim's figures
    on_rank: Result | None  # this and the next are None unless the claim is about the map
    shuffled: Result | None
    changes_without: dict[str, Verdict]  # the other verdict, by the problem that is left out

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    @property
    def is_close(self) -> bool:
        return bool(self.changes_without)

    @property
    def checks(self) -> dict[str, Result | None]:
        return {"Unclipped": self.unclipped, "On rank": self.on_rank, "Shuffled": self.shuffled}


def judge_claims(evidence: Evidence, claims: Sequence[Claim] = CLAIMS) -> list[Finding]:
    unclipped = Evidence.of(evidence.populations, floor=False)
    on_rank, shuffled = replace(evidence, scaling="rank"), replace(evidence, shuffled=True)
    leave_one_out = {each.problem: evidence.without(each.problem) for each in evidence.populations}

    def judge(claim: Claim) -> Finding:
        result, unclipped_result = claim.judge(evidence), claim.judge(unclipped)
        others = {problem: claim.judge(rest).verdict for problem, rest in leave_one_out.items()}
        return Finding(
            claim.number,
            claim.text,
            claim.rule,
            result,
            unclipped=None if result.figures.equals(unclipped_result.figures) else unclipped_result,
            on_rank=claim.judge(on_rank) if claim in ABOUT_THE_MAP else None,
            shuffled=claim.judge(shuffled) if claim in ABOUT_THE_MAP else None,
            changes_without={key: each for key, each in others.items() if each != result.verdict},
        )

    return list(map(judge, claims))
