"""Measure a frozen rule on new rows, period by period, against its bound and expected values."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd

from metricspace.analyses.calibrated import METHODS
from metricspace.analyses.expectations import measures_of
from metricspace.analyses.parameters import Names, Parameters, one_of
from metricspace.analyses.result import WIDTH, Result, describe_rows
from metricspace.analyses.rules import Rule
from metricspace.analyses.validation.measures import PREVALENCE, Measurer
from metricspace.analyses.validation.new_rows import NewRows, from_arrays
from metricspace.analyses.validation.periods import UNITS, Periods, group_periods
from metricspace.analyses.validation.summary import headline_measure, summarize
from metricspace.errors import InputError
from metricspace.metrics import clinical
from metricspace.metrics.custom import known_metrics
from metricspace.metrics.plugins import load_plugins
from metricspace.metrics.ranking import Labels
from metricspace.metrics.registry import Metric
from metricspace.plots.base import Figure
from metricspace.plots.validation import validation_figure
from metricspace.stats.bootstrap import describe_resampling
from metricspace.stats.draws import LEVEL, Draws, Interval
from metricspace.stats.slicing import cut_column
from metricspace.tasks.task import task_of
from metricspace.wording import counted, exact, listed, number, printable

ALL = "all"  # the period that holds every row
COLUMNS = ["period", "rows", "measure", "value", "low", "high", "expected", "verdict"]
METHOD = (
    "Nothing is refitted. Each measure is tested against the rule's bound and its expected value, "
    "allowing for the sampling error of both. The tests are corrected for their number "
    "(Bonferroni), so an interval can miss the expected range without a significant difference."
)


class ValidateParams(Parameters):
    every: Annotated[str, one_of(["auto", *UNITS])] = "auto"
    """The length of a period, if the periods are dates."""
    metrics: Names = ()
    """Metrics to report, beside those that the rule has expected values for."""


@dataclass(kw_only=True, eq=False, repr=False)
class ValidationResult(Result):
    is_met: bool  # no measure is significantly worse, in any period
    slices: pd.DataFrame  # the summary's measure on each slice of the columns
    how_read: str
    measures: dict[str, Metric]
    expected: dict[str, Interval]
    bounds: dict[str, float]

    def figure(self, width: int = WIDTH) -> Figure:
        by_period = self.table.iloc[len(self.measures) :]
        shown = self.table if by_period.empty else by_period
        return validation_figure(shown, self.measures, self.expected, self.bounds, width)

    @property
    def overview(self) -> pd.DataFrame:
        """The measures on all rows as text, with the periods in which each is worse."""
        overall, by_period = np.split(np.arange(len(self.table)), [len(self.measures)])
        worse = self.table.iloc[by_period].query("verdict == 'worse'")
        lines = [
            {
                "Measure": self.measures[row.measure].name,
                "New rows (95% CI)": _with_interval(Interval(row.value, row.low, row.high)),
                "Expected (95% CI)": self._reference(row.measure),
                "Verdict": row.verdict,
                "Worse in": listed(list(worse["period"][worse["measure"] == row.measure]), 4, str),
            }
            for row in self.table.iloc[overall].itertuples()
        ]
        return pd.DataFrame(lines).drop(columns=[] if len(by_period) else "Worse in")

    def to_markdown(self) -> str:
        """Write the answer and the overview, as for a pull request or a chat message."""
        overview = self.overview
        rows = [list(overview), ["---"] * overview.shape[1], *overview.to_numpy().tolist()]
        table = "\n".join(f"| {' | '.join(map(_in_markdown, row))} |" for row in rows)
        heading = f"### {'Not shown to be worse' if self.is_met else 'Worse'}: "
        parts = heading + _in_markdown(self.title), _in_markdown(self.summary), table
        return "\n\n".join([*parts, _in_markdown(self.full_caption)]) + "\n"

    def as_json(self) -> dict[str, Any]:
        """Give what the command prints and the route answers."""
        return {
            "is_met": self.is_met,
            "summary": self.summary,
            "table": self.table.to_dict("records"),
            "slices": self.slices.to_dict("records"),
            "how_read": self.how_read,
            "notices": self.notices,
            "markdown": self.to_markdown(),
        }

    def _reference(self, key: str) -> str:
        parts = [_with_interval(self.expected[key])] if key in self.expected else []
        if key in self.bounds:
            parts.append(f"bound {self.bounds[key]:g}")
        if (ideal := self.measures[key].ideal) is not None:
            parts.append(f"ideal {ideal:g}")
        return "; ".join(parts)

    def _for_reading(self) -> pd.DataFrame:
        return self.table.assign(measure=[self.measures[x].name for x in self.table["measure"]])

    def _for_paper(self) -> pd.DataFrame:
        return self.overview


def validate(
    rule: Any,
    y_true: Any,
    y_score: Any,
    *,
    periods: Any = None,
    groups: Any = None,
    sample_weight: Any = None,
    columns: Any = None,
    every: str = "auto",
    metrics: Any = None,
) -> ValidationResult:
    """Check whether a decision rule still holds on new labelled rows. Nothing is refitted.

    A rule whose performance has not changed is called worse at most 5% of the time, counted over
    all periods and measures.

    Parameters
    ----------
    rule : dict, path or RuleClassifier
        `select(...).rule`, the JSON file that holds one, or the result of `to_estimator()`.
    y_true : array-like
        The true classes.
    y_score : array-like
        The model's own, uncalibrated output, as the rule's `predict` takes it. For an ensemble, a
        dict or a table of its members' outputs by name. For a `RuleClassifier`, the features.
    periods : array-like or str, optional
        Each row's date or period, or the name of one of `columns`.
    groups, sample_weight : array-like, optional
        As for `evaluate`.
    columns : DataFrame or dict, optional
        Columns such as the site, on whose slices the summary's measure is reported too.
    every : {"auto", "day", "week", "month"}, default "auto"
        How dates are grouped. "auto" takes the shortest that gives at most 36 periods, of 100
        rows on average.
    metrics : str or list of str, optional
        Further metrics to report, such as "specificity".

    Returns
    -------
    Result
        The columns period, rows, measure, value, low, high, expected and verdict, which is
        "worse", "better" or "". The period "all" comes first. It also has `is_met`, which is false
        if any verdict is "worse", `slices` and `to_markdown()`.

    Examples
    --------
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> risk = random.random(6000)
    >>> y = random.random(6000) < risk
    >>> rule = metricspace.evaluate(y[:3000], risk[:3000]).select(min_recall=0.8).rule
    >>> metricspace.validate(rule, y[3000:], risk[3000:]).is_met
    True
    >>> metricspace.validate(rule, y[3000:], 0.7 * risk[3000:]).is_met
    False
    """
    load_plugins()
    estimator = getattr(rule, "rule_scores", None)
    rule, params = as_rule(rule), ValidateParams(every=every, metrics=metrics)
    new = from_arrays(rule, y_true, y_score, periods, groups, sample_weight, columns, estimator)
    return run(rule, new, params)


def as_rule(given: Any) -> Rule:
    """Take a rule, the result of `select`, a rule's dict or JSON text, or the path of its file."""
    given = getattr(given, "rule", given)
    if given is None:
        raise InputError("There is no rule to validate, as `select` found nothing to ship.")
    if isinstance(given, str) and given.lstrip().startswith("{"):
        return Rule.from_json(given)
    if isinstance(given, str | PathLike):
        try:
            return Rule.from_json(Path(given).read_bytes())
        except OSError as error:
            raise InputError(f"The rule {given} cannot be read: {error.strerror}.") from None
    return given if isinstance(given, Rule) else Rule.from_dict(given)


def run(
    rule: Rule,
    new: NewRows,
    params: ValidateParams,
    progress: Callable[[float, str], None] = lambda fraction, text: None,
) -> ValidationResult:
    """Check whether a rule still holds on new labelled rows."""
    measurer = Measurer(rule, new.rows, new.scores, _metrics(rule, params))
    every = "" if params.every == "auto" else params.every
    periods = None if new.periods is None else group_periods(new.periods, every)
    count = len(periods.names) if periods else 0
    lines, verdicts, overall = [], {}, dict[str, Draws]()
    for place, name, among in _parts(new, periods):
        progress((place or 0) / max(count, 1), "Resampling each period")
        draws = measurer.measure(among)
        # All rows together get half of the error rate, and the periods share the other half.
        share = 1 if not count else 0.5 if place is None else 0.5 / count
        verdicts[place] = measurer.judge(among, draws, LEVEL * share / measurer.tests)
        overall = overall or draws
        for key, own in draws.items():
            expected = measurer.expected[key].value if key in measurer.expected else np.nan
            interval = vars(own.interval()).values()
            lines.append([name, among.sum(), key, *interval, expected, str(verdicts[place][key])])
    table = pd.DataFrame(lines, columns=COLUMNS)
    size = describe_rows(new.rows.size, "new")
    size += f" {counted(count, periods.unit)}." if periods else ""
    return ValidationResult(
        title=f"The rule of “{rule.model}” on new rows",
        summary=summarize(measurer, periods, verdicts, overall),
        table=table,
        rests_on=f"{size} {describe_resampling(new.rows)}",
        settings=_describe_rule(rule),
        notices=[*new.notices, *_notices(rule, new, periods)],
        is_met=not (table["verdict"] == "worse").any(),
        slices=_slices(measurer, headline_measure(measurer, verdicts), new),
        how_read=new.how_read,
        measures={
            key: replace(metric, compute=None, fewest_rows=None, parts=())
            for key, metric in measurer.metrics.items()
        },
        expected=measurer.expected,
        bounds={measurer.bounded: rule.goal.level} if rule.goal and measurer.bounded else {},
    )


def _metrics(rule: Rule, params: ValidateParams) -> list[Metric]:
    task = task_of(rule.classes)
    registry = task.metrics(known_metrics())
    metrics = [*measures_of(rule, registry), *registry.select(params.metrics, to_rank=False)]
    if task.has_threshold:
        metrics += [PREVALENCE, *clinical.METRICS]
    return list({metric.id: metric for metric in metrics}.values())


def _parts(new: NewRows, periods: Periods | None) -> Iterator[tuple[int | None, str, Labels]]:
    """Yield the place, name and rows of all the periods together, and then of each."""
    counted_rows = new.rows.relative_weights > 0
    yield None, ALL, counted_rows
    for place, name in enumerate(periods.names if periods else ()):
        if periods and (among := counted_rows & (periods.codes == place)).any():
            yield place, name, among


def _slices(measurer: Measurer, key: str, new: NewRows) -> pd.DataFrame:
    lines, counted_rows = [], new.rows.relative_weights > 0
    for name, column in () if new.rows.columns is None else new.rows.columns.items():
        cut = cut_column(str(name), {"new": column}, counted_rows)
        for code, value in enumerate(cut.values):
            if (among := counted_rows & (cut.codes["new"] == code)).any():
                interval = vars(measurer.measure(among, [key])[key].interval()).values()
                lines.append([name, value, among.sum(), key, *interval])
    return pd.DataFrame(lines, columns=["column", "slice", "rows", "measure", *COLUMNS[3:6]])


def _describe_rule(rule: Rule) -> str:
    sentences = (
        [f"Predicts positive when score ≥ {exact(rule.threshold)}."]
        if rule.threshold is not None
        else []
    )
    return " ".join([*sentences, f"Calibration: {METHODS.get(rule.calibration, 'none')}."])


def _notices(rule: Rule, new: NewRows, periods: Periods | None) -> Iterator[str]:
    if periods and (missing := int((periods.codes < 0).sum())):
        yield f"{counted(missing, 'row')} with no period: counted only in “{ALL}”."
    if new.rows.size.classes_present == 1:
        yield "The new rows hold one class only, so some measures are undefined."
    if rule.expected and rule.expected.is_weighted and not new.rows.size.is_weighted:
        yield (
            "The expected values come from weighted rows, and the new rows have no weights. Give "
            "them weights too, unless they are a plain sample of the population."
        )


def _with_interval(interval: Interval) -> str:
    if np.isnan(interval.low):
        return number(interval.value)
    return f"{number(interval.value)} ({number(interval.low)} to {number(interval.high)})"


def _in_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]|~$@#])", r"\\\1", html.escape(printable(text), quote=False))
