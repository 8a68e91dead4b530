"""The advice on which metric to tune on: in words, and as code to paste."""

from dataclasses import dataclass

import pandas as pd

from metricspace.analyses.goal import goal_name
from metricspace.analyses.regret.by_goal import DEFAULT, familiar_first
from metricspace.metrics.goals import BY_GOAL, Goal
from metricspace.metrics.registry import Metric, Registry
from metricspace.tasks.base import Task
from metricspace.tasks.objective import metric_input
from metricspace.wording import exact, significant, with_precision

NEGLIGIBLE = 0.02  # of the best value, or of its distance from perfect if that is less
# They order models alike, so in advice each goes by the name that people search for.
_BETTER_KNOWN = {"MXE": "log loss", "RMS": "Brier score", BY_GOAL: "the goal itself"}
_IN_SKLEARN = {"AUC": "roc_auc", "AP": "average_precision"}


def advised_name(key: str, metrics: Registry) -> str:
    return _BETTER_KNOWN.get(key) or metrics.select([key])[0].in_sentence


def replaced_selections(table: pd.DataFrame) -> list[str]:
    """List the metrics whose selected model was significantly worse, and so was replaced."""
    return list(table.index[table["significant"].eq(True) & table["regret"].isna()])


@dataclass(frozen=True)
class Advice:
    goal: Goal
    measure: Metric
    table: pd.DataFrame  # by metric, the best first: value, regret, low, high, significant
    replaced: list[str]  # see `replaced_selections`; they are not in the table
    metrics: Registry
    is_from_study: bool

    @property
    def is_settled(self) -> bool:
        """Whether there is evidence to depart from the default."""
        table = self.table
        return self.is_from_study or DEFAULT not in table.index or table["significant"].any()

    @property
    def advised(self) -> list[str]:
        """Up to two metrics that are the best or are shown to be nearly so, familiar ones first."""
        if not self.is_settled:
            return [DEFAULT]
        table = self.table
        is_close = (table["high"] <= self._negligible) & ~table["significant"]
        return familiar_first(table.index[(table["regret"] == 0) | is_close])[:2]

    @property
    def by(self) -> str:
        return self.advised[0]

    @property
    def summary(self) -> str:
        goal, names = goal_name(self.goal, self.metrics), " or ".join(map(self._name, self.advised))
        source = "the bundled study says to " * self.is_from_study
        default = ", the default" * (not self.is_settled)
        advice = f"For {goal}, {source}tune on {names}{default}{self._next_step}."
        return f"{advice} {self._alternative}".strip()

    @property
    def _alternative(self) -> str:
        """What tuning on another metric would lose: on accuracy if possible, a search's default."""
        table = self.table
        others = table.drop(self.advised).query("regret > 0")
        if "ACC" in self.replaced or (self.replaced and others.empty):
            key = "ACC" if "ACC" in self.replaced else self.replaced[0]
            return f"Tuning on {self._name(key)} selected a significantly worse model."
        if not table["regret"].any():
            return "Here every metric gives the same result." * (len(table) > 1)
        if not self.is_settled:
            return self._possible_loss(table["high"].idxmax())
        if others.empty:
            return ""
        key = "ACC" if "ACC" in others.index else others.index[-1]
        if others.at[key, "low"] <= 0 and not self.is_from_study:
            return self._possible_loss(key)
        regret, low, high = with_precision(*others.loc[key, ["regret", "low", "high"]])
        loss = f"would {self._loss(regret)}{' on average' * self.is_from_study}"
        return f"Tuning on {self._name(key)} {loss} (95% CI {low} to {high})."

    @property
    def _negligible(self) -> float:
        """The regret below which a second metric's interval must lie for it to be advised too."""
        best = self.table["value"].iloc[0]
        perfect = self.measure.range[self.measure.higher_is_better]
        return NEGLIGIBLE * min(abs(perfect - best), abs(best))

    @property
    def _next_step(self) -> str:
        """A reminder to calibrate, if the goal needs it and an advised metric ignores it."""
        metrics = self.metrics.select(key for key in self.advised if key != BY_GOAL)
        ignored = any(metric.family != "probability" for metric in metrics)
        return ", and then calibrate" * (ignored and self.measure.family == "probability")

    def _name(self, key: str) -> str:
        return advised_name(key, self.metrics)

    def _possible_loss(self, key: str) -> str:
        most = self._loss(f"up to {significant(self.table.at[key, 'high'])}")
        return f"Tuning on {self._name(key)} is not significantly worse here, but could {most}."

    def _loss(self, amount: str) -> str:
        if self.goal.kind == "cost":
            return f"cost {amount} more per row"
        verb = "lower" if self.measure.higher_is_better else "raise"
        return f"{verb} {self.measure.in_sentence} by {amount}"


def code_to_paste(goal: Goal, by: str, metrics: Registry, task: Task) -> str:
    """Write the `scoring=` that orders models as `select(by=...)` does, and two uses of it."""
    metric = None if by == BY_GOAL else metrics.select([by])[0]
    if metric and metric.base_id in _IN_SKLEARN and task.has_threshold:
        scoring = f'"{_IN_SKLEARN[metric.base_id]}"'
    elif metric and metric_input(metric) == "scores":
        scoring = f'metricspace.scorer("{by}")'
    else:
        given = {key: value for key, value in goal.arguments.items() if key != "confidence"}
        given["by"] = "log_loss" if by == "MXE" else by
        arguments = ", ".join(
            f'{key}="{value}"' if isinstance(value, str) else f"{key}={exact(value)}"
            for key, value in given.items()
        )
        scoring = f"metricspace.scorer({arguments})"
    return (
        f"scoring = {scoring}\n\n"
        "# scikit-learn\n"
        "search = GridSearchCV(estimator, param_grid, scoring=scoring)\n\n"
        '# Optuna, with direction="maximize"\n'
        "def objective(trial):\n"
        "    return cross_val_score(make_model(trial), X, y, scoring=scoring).mean()\n"
    )
