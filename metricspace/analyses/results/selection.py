"""The result of picking a model to ship."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from metricspace.analyses.calibrated import METHODS
from metricspace.analyses.coarsened import for_curves
from metricspace.analyses.leaderboard import leaderboard
from metricspace.analyses.predictions import PredictionSet, gather_predictions
from metricspace.analyses.results.new_scores import class_calls, class_probabilities, own_scores
from metricspace.analyses.results.result import WIDTH, Result, describe
from metricspace.analyses.rules import ClassRule
from metricspace.analyses.scope import Scope
from metricspace.analyses.select import (
    Contest,
    candidates_of,
    cannot_bear,
    final_rule,
    flags_no_row,
    hold_contest,
    objectives,
)
from metricspace.metrics.decisions import EVERY_ROW, NO_ROW
from metricspace.metrics.goals import Goal
from metricspace.metrics.ranking import Floats
from metricspace.plots.base import Drawn
from metricspace.plots.selection import leaderboard_figure
from metricspace.wording import cited, counted, exact, listed, listing, with_precision

MOST_DRAWN = 25
FINALISTS = 5


class SelectionResult(Result):
    """A `Result` whose table is the leaderboard, with the rule that deploys its pick.

    Attributes
    ----------
    model : str
        The pick's name.
    tied : list of str
        The models that the test rows cannot show to be worse than the best.
    rule : dict
        Fit for JSON: `model`, `raw_threshold`, and the `calibrator` with its formula. With many
        classes, `classes` gives the order of the scores, and there is no threshold.
    """

    def __init__(self, scope: Scope, goal: Goal = Goal()) -> None:  # noqa: B008
        # Pooled throughout, if at all: a change of goal would move a threshold a row at a time.
        data, (ids, absent) = for_curves(scope.data), candidates_of(scope)
        objective, by = objectives(goal, scope.registry, data.problem)
        found = gather_predictions(data, ids)
        contest = hold_contest(
            found,
            objective,
            by,
            lambda part: scope.progress(0.6 * part, f"Calibrating {counted(len(ids), 'model')}"),
        )
        self.board = leaderboard(
            contest,
            lambda part: scope.progress(0.6 + 0.4 * part, "Resampling the test rows"),
        )
        place = int(contest.merits.argmax())
        self.goal, self.measure, self.sign = objective.goal, objective.name, objective.metric.sign
        self.model_id, self.deployed = ids[place], final_rule(found, place, objective, by)
        self.model, self.rule = (
            self.deployed.model,
            self.deployed.as_dict(data.problem) | {"goal": str(self.goal)},
        )
        self.finalists = tuple(
            ids[each] for each in np.argsort(-contest.merits, kind="stable")[:FINALISTS]
        )
        self.ranked = self._rank(found, contest)
        self.table = self.ranked.reset_index(drop=True)
        self.tied = self.table.loc[self.table["tied"], "model"].tolist()
        self.title = f"The candidates for {self.goal}"

        self._rivals = int((~contest.is_unfit).sum()) - 1
        only_calls = int((cannot_bear(found, objective) | cannot_bear(found, by)).sum())
        if only_calls:
            absent.append(f"{only_calls:,} with only calls")
        if unfit := int(contest.is_unfit.sum()) - only_calls:
            absent.append(f"{unfit:,} near-constant or unscored")
        self.judges_calls = objective.judged == "labels"
        self.summary = self._summarize(absent)
        if data.model(self.model_id).output.get("is_guessed"):
            self.summary += (
                f" The column “{self.model}” was only guessed to be a model, from its values: "
                "check that it is not a feature."
            )
        self.rests_on = f"{describe(scope, len(ids))} {contest.note}"
        self.notices = [
            *self._explain(found, contest),
            *data.problem.warnings,
        ]

    def predict(self, scores: ArrayLike) -> NDArray:
        """Say which rows to flag, from the pick's own scores; or with many classes, call each row.

        Many classes take rows × classes: a table with their names, or an array in the order of
        `rule["classes"]`. Classes whose names are all whole numbers are called as numbers.
        """
        if isinstance(self.deployed, ClassRule):
            return class_calls(self.deployed, scores)
        return self.deployed.predict(own_scores(scores))

    def predict_proba(self, scores: ArrayLike) -> Floats:
        """Give each row's calibrated probability of being positive, from the pick's own scores.

        With many classes it gives rows × classes, in the order of `rule["classes"]`.
        """
        if isinstance(self.deployed, ClassRule):
            return class_probabilities(self.deployed, scores)
        return self.deployed.predict_proba(own_scores(scores))

    def figure(self, width: int = WIDTH) -> Drawn:
        return leaderboard_figure(self.table, self.axis_title, self.board.without_model, MOST_DRAWN)

    @property
    def axis_title(self) -> str:
        name = {"cost": "Cost a row", "recall": "Recall", "precision": "Precision"}.get(
            self.measure, self.measure
        )
        return f"{name} on the test rows ({'higher' if self.sign > 0 else 'lower'} is better)"

    @property
    def parameters(self) -> pd.DataFrame:
        return self.ranked.iloc[:, self.ranked.columns.get_loc("learner") + 1 :]

    @property
    def is_met(self) -> bool:
        """Whether any bound was reachable, and the test rows do not show it to be broken."""
        return not (
            self.goal.bound and (self.board.bound == "broken" or flags_no_row(self.deployed))
        )

    def as_json(self) -> dict[str, Any]:
        """Give what the command prints and the route answers."""
        board = self.board
        return {
            "model": self.model,
            "summary": self.summary,
            "measure": self.measure,
            **vars(board.pick),
            "without_model": board.without_model,
            "gain": vars(board.gain),
            "beats_no_model": bool(board.is_useful),
            "bound": board.bound or None,
            "confusion": board.outcome
            and {cell: float(count) for cell, count in vars(board.outcome.counts).items()},
            "tied": self.tied,
            "rule": self.rule,
            "leaderboard": self.table.to_dict("records"),
            "notices": [self.rests_on, *self.notices],
        }

    def _for_paper(self) -> pd.DataFrame:
        marks = {True: "yes", False: ""}
        table = self.table.assign(tied=self.table["tied"].map(marks))
        return table[["model", "value", "low", "high", "tied", "calibration"]].rename(
            columns={"value": self.measure}
        )

    def _rank(self, found: PredictionSet, contest: Contest) -> pd.DataFrame:
        """Put the pick first, and the others in the order of their test values."""
        models = found.models
        rules = [
            self.deployed if key == self.model_id else own[-1]
            for key, own in zip(models.index, contest.rules, strict=True)
        ]
        table = pd.concat([models["name"].rename("model"), self.board.table], axis=1).assign(
            picked=models.index == self.model_id,
            calibration=[rule.calibration for rule in rules],
            learner=models["learner"],
        )
        params = pd.DataFrame(list(map(json.loads, models["params"])), models.index)
        params = params.map(
            lambda each: json.dumps(each) if isinstance(each, list | dict) else each
        )
        table = table.join(params.rename(columns={key: f"{key} (parameter)" for key in table}))
        order = np.lexsort((-self.sign * table["value"].to_numpy(), ~table["picked"].to_numpy()))
        return table.iloc[order]

    def _summarize(self, absent: list[str]) -> str:
        board, name, others = (
            self.board,
            f"“{self.model}”",
            len(self.tied) - (self.model in self.tied),
        )
        value, low, high, without = with_precision(*vars(board.pick).values(), board.without_model)
        span = "" if np.isnan(board.pick.low) else f" ({low} to {high})"
        measured = (
            f"costs {value} a row"
            if self.goal.kind == "cost"
            else f"has a test {self.measure} of {value}"
        )
        against = f"{measured}{span}, against {without} with no model"
        if self.goal.bound and flags_no_row(self.deployed):
            sentences = [
                f"On the rows that choose, no threshold of the pick, {name}, flags a row and "
                "keeps that bound."
            ]
        elif not board.is_useful:
            sentences = [
                f"No model is shown to be better than none. The pick, {name}, {against}.",
                *self._bound(),
            ]
        else:
            opening = f"Ship {name}{self._how()}."
            if board.bound == "broken":
                opening = f"Ask for a stricter bound before you ship {name}{self._how()}."
            sentences = [f"{opening} It {against}.", *self._bound()]
            if self.model not in self.tied and self.tied:
                sentences.append(
                    "But the test rows show it to be worse than the best, which leaves it outside "
                    f"the tie set: {listed(self.tied, 3, cited)}."
                )
            elif others:
                sentences.append(f"{counted(others, 'other')} cannot be told from it.")
            elif self._rivals > 0 and self.tied:
                sentences.append("The test rows show every other to be worse.")
        if absent:
            sentences.append(f"Could not compete: {listing(absent)}.")
        return " ".join(sentences)

    def _how(self) -> str:
        if self.judges_calls:
            if isinstance(self.deployed, ClassRule):
                return ""
            threshold = self.deployed.raw_threshold
            which = {NO_ROW: "no row", EVERY_ROW: "every row"}.get(
                threshold, f"scores from {exact(threshold)}"
            )
            return f" and flag {which}"
        method = METHODS.get(self.deployed.calibration, "").lower().replace("platt", "Platt")
        return f", with {method}" if method else ", as it is"

    def _bound(self) -> list[str]:
        if self.goal.bound is None or self.board.outcome is None:
            return []
        rate = self.board.outcome.rates[self.goal.bound.limited]
        value, low, high, _ = with_precision(*vars(rate).values(), self.goal.level)
        verdict = {
            "held": "held",
            "missed": "was missed, by no more than luck explains",
            "broken": "was broken",
        }
        return [
            f"Its {self.goal.bound.limited} is {value} ({low} to {high}), "
            f"so the bound of {self.goal.level:g} {verdict[self.board.bound]}."
        ]

    def _explain(self, found: PredictionSet, contest: Contest) -> Iterator[str]:
        by = "the goal itself" if contest.by is contest.objective else contest.by.name
        yield f"Each candidate is calibrated where that clearly helps, and selected by {by}."
        if found.validation is None:
            yield (
                "The rule is fitted on all the rows; the figures come from rules fitted without "
                "the rows that they judge."
            )
        if set(contest.picks) != {found.models.index.get_loc(self.model_id)}:
            picks = listed(dict.fromkeys(found.models["name"].iloc[contest.picks]), 3, cited)
            yield (
                f"The rounds picked {picks}. The answer gives what their picks attained; the "
                "pick's own row is flattered by its having been chosen on all the rows."
            )
        if not self.board.is_useful and self.board.gain.low > 0 and not self.goal.bound:
            yield (
                f"Guessing at random can beat the constant model on {self.measure}, and the pick "
                "is not shown to beat guessing."
            )
        if self.goal.bound:
            yield "Ties are judged with every model's threshold set right at the bound."
        if contest.objective.is_one_sided:
            yield (
                f"Flagging all rows or none is best on {self.measure}, so no threshold was tuned. "
                "A bound may suit you better."
            )
