"""The result of selecting a model to ship."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from metricspace.analyses.result import WIDTH
from metricspace.analyses.rule_result import RuleResult
from metricspace.analyses.rules import Rule
from metricspace.analyses.select.candidates import parameters_of
from metricspace.analyses.select.leaderboard import Outlook
from metricspace.metrics.goals import Goal
from metricspace.plots.base import Drawn
from metricspace.plots.selection import leaderboard_figure

MOST_DRAWN = 25

BoundStatus = Literal["certified", "uncertified", "broken"]


@dataclass(kw_only=True, eq=False, repr=False)
class SelectionResult(RuleResult):
    """A `Result` whose table is the leaderboard, with the rule that deploys the selected model.

    Attributes
    ----------
    model : str
        The selected model's name. If the goal is not met, it is the best candidate's.
    tied : list of str
        The models that are not significantly worse than the best.
    is_met : bool
        False if a bound was asked for and no model can be shipped with it.
    rule : dict or None
        The rule, ready for JSON: the model's name, the `conversion` of its output, the
        `calibrator`, the `raw_threshold` or the `classes`, the goal, and the `expected` measures.
        It is None if the goal is not met, and for a table of scores.
    """

    model: str
    model_id: str
    goal: Goal
    measure: str  # of the leaderboard: a metric's id, "cost", "recall" or "precision"
    measure_name: str
    sign: int
    ranked: pd.DataFrame  # the table, by model id
    outlook: Outlook
    method: str  # how the model was selected and the estimate made
    scored_on: str = "the test set"
    bound: BoundStatus | None = None
    is_fitted_on_test: bool = False
    rules: dict[str, Rule] = field(default_factory=dict)  # of each candidate that has one, by id
    finalists: tuple[str, ...] = ()

    @property
    def tied(self) -> list[str]:
        return self.table.loc[self.table["tied"], "model"].tolist()

    @property
    def parameters(self) -> pd.DataFrame:
        return self.ranked.iloc[:, self.ranked.columns.get_loc("learner") + 1 :]

    def figure(self, width: int = WIDTH) -> Drawn:
        better = "higher" if self.sign > 0 else "lower"
        title = f"{self.measure_name} on {self.scored_on} ({better} is better)"
        return leaderboard_figure(self.table, title, self.outlook.without_model, MOST_DRAWN)

    def as_json(self) -> dict[str, Any]:
        """Give what the command prints and the route answers."""
        outlook, counts = self.outlook, self.counts
        return {
            "model": self.model,
            "summary": self.summary,
            "is_met": self.is_met,
            "measure": self.measure,
            **vars(outlook.estimate),
            "without_model": outlook.without_model,
            "gain": vars(outlook.gain),
            "beats_no_model": outlook.beats_no_model,
            "bound": self.bound,
            "confusion": counts and {cell: float(each) for cell, each in vars(counts).items()},
            "tied": self.tied,
            "rule": self.rule,
            "leaderboard": self.table.to_dict("records"),
            "notices": [self.rests_on, *self.notices],
        }

    def _for_reading(self) -> pd.DataFrame:
        return self.table.rename(columns={"value": self.measure_name})

    def _for_paper(self) -> pd.DataFrame:
        table = self.table.assign(tied=self.table["tied"].map({True: "yes", False: ""}))
        table = table[["model", "value", "low", "high", "tied", "calibration"]]
        return table.rename(columns={"value": self.measure_name})


def rank(models: pd.DataFrame, board: pd.DataFrame, sign: int) -> pd.DataFrame:
    """Add names and parameters to a leaderboard, and sort it: the selected model, then by value."""
    table = pd.concat([models["name"].rename("model"), board, models["learner"]], axis=1)
    params = parameters_of(models).rename(columns={key: f"{key} (parameter)" for key in table})
    order = np.lexsort((-sign * table["value"].to_numpy(), ~table["picked"].to_numpy()))
    return table.join(params).iloc[order]
