"""The answer in words: what changed, from when, and the likely cause."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from metricspace.analyses.validation.measures import PREVALENCE, Measurer, Verdict
from metricspace.analyses.validation.periods import Periods
from metricspace.metrics.ranking import Labels
from metricspace.stats.draws import LEVEL, Draws
from metricspace.wording import listed, number, significant

Verdicts = Mapping[int | None, Mapping[str, Verdict]]  # by period's place, or None for all rows
_OF_ONE_CLASS = ("REC", "FPR", "AUC")  # the prevalence does not move these


def headline_measure(measurer: Measurer, verdicts: Verdicts) -> str:
    """Choose the measure to speak of: the bounded one if it is worse, else the most often worse."""
    keys = [*filter(None, [measurer.bounded]), *measurer.compared, *measurer.metrics]
    worse = {key: sum(str(each[key]) == "worse" for each in verdicts.values()) for key in keys}
    return measurer.bounded if worse.get(measurer.bounded) else max(keys, key=worse.__getitem__)


def summarize(
    measurer: Measurer, periods: Periods | None, verdicts: Verdicts, overall: Mapping[str, Draws]
) -> str:
    key = headline_measure(measurer, verdicts)
    if not any(str(each[key]) == "worse" for each in verdicts.values()):
        return _nothing_worse(measurer, key, overall[key], periods)
    among, when = _when(measurer, key, periods, verdicts)
    draws, metric, goal = measurer.measure(among), measurer.metrics[key], measurer.rule.goal
    falls = metric.sign > 0
    breaks = measurer.judge(among, {key: draws[key]}, LEVEL)[key].breaks_bound
    if goal and (breaks or key not in measurer.compared):
        against = f"{'below' if falls else 'above'} the bound of {goal.level:g}"
    else:
        against = f"against an expected {_number(measurer.expected[key].value)}"
    change = f"{metric.name} {'fell' if falls else 'rose'} to {_estimate(draws[key])}"
    cause = _cause(measurer, key, among, draws) if PREVALENCE.id in measurer.expected else ""
    return f"{change}, {against}{when}. {cause}".strip()


def _nothing_worse(measurer: Measurer, key: str, draws: Draws, periods: Periods | None) -> str:
    name, goal = measurer.metrics[key].name, measurer.rule.goal
    if not (measurer.compared or measurer.bounded):
        return f"{name} is {_estimate(draws)}. The rule has no expected values to compare with."
    references = []
    if key in measurer.expected:
        references.append(f"an expected {_number(measurer.expected[key].value)}")
    if goal and key == measurer.bounded:
        references.append(f"a bound of {goal.level:g}")
    anywhere = f", overall or in any {periods.unit}" if periods else ""
    return (
        f"No measure is significantly worse than expected{anywhere}. "
        f"{name} is {_estimate(draws)}, against {' and '.join(references)}."
    )


def _when(
    measurer: Measurer, key: str, periods: Periods | None, verdicts: Verdicts
) -> tuple[Labels, str]:
    """Flag the rows on which a measure is worse, and name their periods."""
    worse = [at for at, each in verdicts.items() if at is not None and str(each[key]) == "worse"]
    if periods is None or not worse:
        return np.ones(len(measurer.rows), dtype=bool), ", over all periods" * bool(periods)
    named, since = np.isin(periods.codes, worse), periods.codes >= worse[0]
    # The change has lasted if the later periods that are not worse alone are worse together.
    others, has_lasted = since & ~named, len(worse) > 1
    if measurer.rows.relative_weights[others].any():
        verdict = measurer.judge(others, measurer.measure(others, [key]), LEVEL)[key]
        has_lasted = (has_lasted and worse[-1] == periods.codes.max()) or str(verdict) == "worse"
    week = "the week of " * (periods.unit == "week")
    if has_lasted:
        return since, f", from {week}{periods.names[worse[0]]}"
    return named, f", in {week}{listed([periods.names[at] for at in worse], 4, str)}"


def _cause(measurer: Measurer, key: str, among: Labels, draws: Mapping[str, Draws]) -> str:
    def change(measure: str) -> int:
        return measurer.change(measure, draws[measure], LEVEL / 2) if measure in draws else 0

    was, now = measurer.expected[PREVALENCE.id].value, float(draws[PREVALENCE.id].value)
    prevalence = "The prevalence has not changed significantly"
    if moved := change(PREVALENCE.id):
        direction = "rose" if moved > 0 else "fell"
        prevalence = f"The prevalence {direction} from {_percent(was)} to {_percent(now)}"
    recall, false_positives, area = map(change, _OF_ONE_CLASS)
    if area < 0:
        return f"{prevalence}; the scores separate the classes less well."
    if shift := recall if recall == false_positives else 0:
        return f"{prevalence}; the scores have shifted {'up' if shift > 0 else 'down'}."
    if moved and key not in _OF_ONE_CLASS and _prevalence_explains(measurer, key, among):
        return f"{prevalence}, which alone explains the change."
    return f"{prevalence}."


def _prevalence_explains(measurer: Measurer, key: str, among: Labels) -> bool:
    """Whether the measure is as expected once the rows are reweighted to the old prevalence."""
    rows = measurer.rows.take(among)
    if not 0 < rows.positive_rate < 1:
        return False
    rows = replace(rows, positions=None).at_prevalence(measurer.expected[PREVALENCE.id].value)
    metrics = [measurer.metrics[key]]
    as_before = Measurer(measurer.rule, rows, measurer.scores[among], metrics)
    everyone = np.ones(len(rows), dtype=bool)
    return str(as_before.judge(everyone, as_before.measure(everyone), LEVEL / 2)[key]) != "worse"


def _estimate(draws: Draws) -> str:
    if np.isnan((interval := draws.interval()).value):
        return "undefined"
    if np.isnan(interval.low):
        return _number(interval.value)
    value, low, high = map(_number, (interval.value, interval.low, interval.high))
    return f"{value} (95% CI {low} to {high})"


def _number(value: float) -> str:
    return significant(value) if 0 < abs(value) < 0.01 else number(value)


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"
