"""The result of comparing models on the same rows."""

from collections.abc import Iterator, Sequence

import pandas as pd

from metricspace.analyses.compare import Comparison, compare, why_no_tests
from metricspace.analyses.predictions import gather_predictions
from metricspace.analyses.results.result import WIDTH, Result, describe
from metricspace.analyses.scope import Scope
from metricspace.plots.base import PlotlyFigure, metric_names
from metricspace.plots.comparisons import forest_plot
from metricspace.problems.problem_data import ProblemData
from metricspace.stats.bootstrap import describe_resampling
from metricspace.study.departure import departure
from metricspace.wording import about, listing, significant

COVERS_RETRAINING = "These are out-of-fold predictions, so this covers new rows and retraining."


class ComparisonResult(Result):
    title = "Differences in test scores, with paired 95% intervals"

    def __init__(self, scope: Scope, models: Sequence[str]) -> None:
        found = gather_predictions(scope.data, models)
        self.comparison = compare(found, scope.metrics, progress=scope.resampling)
        self.metrics = scope.legend
        self.rows, self.groups = found.test.size.rows, found.test.group_count
        self.why_no_tests = why_no_tests(found.test)
        differences = self.comparison.differences
        self.table = self.named(differences)[
            ["first", "second", "metric", "difference", "low", "high", "winner"]
        ]
        self.verdicts = [*_verdicts(self.comparison), *_still_possible(self.comparison)]
        if found.test.is_out_of_fold:
            self.verdicts.append(COVERS_RETRAINING)
        self.summary = " ".join(self.verdicts)
        self.rests_on = f"{describe(scope, len(models))} {describe_resampling(found.test)}"
        undefined = differences.query("reason != ''").groupby("reason")["metric"].unique()
        self.notices = [
            *self.comparison.notices,
            *self._departures(scope.data),
            *(f"{listing(list(metrics))}: {reason}." for reason, metrics in undefined.items()),
        ]

    def named(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Put the models' names in place of their ids."""
        names = self.comparison.models["name"].to_dict() | {"": ""}
        columns = pairs.columns.intersection(["first", "second", "winner"])
        return pairs.assign(**{column: pairs[column].map(names) for column in columns})

    @property
    def tests(self) -> pd.DataFrame:
        """The tests of the selected metrics, each with the verdict's corrected p and winner."""
        verdicts = self.comparison.differences[["first", "second", "source", "p", "winner"]]
        verdicts = verdicts.rename(columns={"source": "metric", "p": "p_corrected"})
        keys = ["first", "second", "metric"]
        return self.comparison.tests.merge(verdicts.drop_duplicates(keys), on=keys)

    def figure(self, width: int = WIDTH) -> PlotlyFigure:
        found = self.comparison
        return forest_plot(found.differences, found.models, metric_names(self.metrics), width)

    def _departures(self, data: ProblemData) -> Iterator[str]:
        for model_id, scores in self.comparison.scores.iterrows():
            model = data.model(model_id)
            if model.origin == "study" and (gap := departure(model, scores.to_dict())):
                yield f"“{model.name}” was retrained, and {gap}."


def _in_quotes(models: pd.DataFrame) -> pd.Series:
    return "“" + models["name"] + "”"


def _verdicts(comparison: Comparison) -> Iterator[str]:
    """Say where the first model wins, where each rival wins, and where the data cannot tell."""
    models, differences = comparison.models, comparison.differences.dropna(subset="p")
    first, names = models.index[0], _in_quotes(models)
    a, *rivals = names
    alike = []
    for rival, b in zip(models.index[1:], rivals, strict=True):
        pair = differences[(differences["first"] == first) & (differences["second"] == rival)]
        wins, losses, ties, undecided = (
            listing(pair.loc[flags, "metric"].tolist())
            for flags in (
                pair["winner"] == first,
                pair["winner"] == rival,
                pair["tied"],
                (pair["winner"] == "") & ~pair["tied"],
            )
        )
        if not wins and not losses:
            alike.append((b, bool(ties and not undecided)))
            continue
        rest = f"; on {ties} they tie" * bool(ties)
        rest += f"; on {undecided} the data cannot tell" * bool(undecided)
        if wins and losses:
            yield f"{a} wins on {wins}; {b} on {losses}{rest}."
        else:
            yield f"{a} beats {b} on {wins}{rest}." if wins else f"{b} beats {a} on {losses}{rest}."
    for tied, ending in [(False, "."), (True, ": they tie.")]:
        if others := [name for name, is_tied in alike if is_tied == tied]:
            named = " or ".join(others)
            yield f"The data cannot tell {a} from {named} on any of these metrics{ending}"
    between = differences[(differences["first"] != first) & (differences["winner"] != "")]
    losers = between["first"].where(between["winner"] == between["second"], between["second"])
    beaten = losers.map(names).groupby(between["winner"].map(names), sort=False).unique()
    if len(beaten):
        wins = "; ".join(f"{winner} beats {listing(list(own))}" for winner, own in beaten.items())
        yield f"Among the others, on at least one metric: {wins}."


def _still_possible(comparison: Comparison) -> Iterator[str]:
    """Say how large the first model's closest call may be, and what would settle it."""
    models, table = comparison.models, comparison.differences.dropna(subset="p")
    undecided = table[
        (table["first"] == models.index[0]) & (table["winner"] == "") & ~table["tied"]
    ]
    if undecided.empty:
        return
    row = undecided.sort_values("rows_needed", kind="stable").iloc[0]
    gain = row["difference"] if row["higher_is_better"] else -row["difference"]
    ahead, behind = _in_quotes(models)[[row["first"], row["second"]][:: 1 if gain >= 0 else -1]]
    possible = (
        f"On {row['metric']}{', the closest call,' if len(undecided) > 1 else ''} {ahead} may "
        f"still be up to {significant(abs(gain) + row['margin'])} better than {behind}"
    )
    if pd.isna(row["rows_needed"]):
        yield f"{possible}, or as much worse."
    else:
        yield (
            f"{possible}; if its lead of {significant(abs(gain))} is real, about "
            f"{about(row['rows_needed'])} test rows would show it."
        )
