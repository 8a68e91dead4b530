"""The advice on which metric to tune on: in words, and as code to paste."""

from dataclasses import dataclass

import pandas as pd

from metricspace.analyses.goal import goal_name
from metricspace.metrics.goals import BY_GOAL, Goal
from metricspace.metrics.registry import Metric, Registry
from metricspace.tasks.base import Task
from metricspace.tasks.objective import judged_by
from metricspace.wording import exact, significant, with_precision

DEFAULT = "MXE"  # what `select` goes by where it sets a threshold
NEGLIGIBLE = 0.02  # of the best value, or of its distance from perfect if that is less
# They order models alike, so in advice each goes by the name that people search for.
_BETTER_KNOWN = {"MXE": "log loss", "RMS": "Brier score", BY_GOAL: "the goal itself"}
_IN_SKLEARN = {"AUC": "roc_auc", "AP": "average_precision"}


def spoken(key: str, metrics: Registry) -> str:
    return _BETTER_KNOWN.get(key) or metrics.select([key])[0].in_sentence


@dataclass(frozen=True)
class Advice:
    goal: Goal
    measure: Metric
    table: (
        pd.DataFrame
    )  # by way of selecting, the best first: value, regret, low, high, significant
    metrics: Registry
    is_from_study: bool

    @property
    def is_settled(self) -> bool:
        """Whether there is evidence to depart from the default."""
        table = self.table
        return self.is_from_study or DEFAULT not in table.index or table["significant"].any()

    @property
    def by(self) -> str:
        return self.table.index[0] if self.is_settled else DEFAULT

    @property
    def summary(self) -> str:
        table, goal = self.table, goal_name(self.goal, self.metrics)
        opening = f"For {goal}, {'the bundled study says to ' * self.is_from_study}tune on"
        if len(table) > 1 and not table["regret"].any():
            return f"{opening} {self._name(self.by)}. Here every metric gives the same result."
        if not self.is_settled:
            worst = table["high"].idxmax()
            return (
                f"{opening} {self._name(DEFAULT)}, the default: these rows show no significant "
                f"difference between the metrics. Tuning on {self._name(worst)} could still "
                f"{self._loss('up to ' + significant(table.at[worst, 'high']))}."
            )
        as_good = table.index[(table["regret"] == 0) | (table["high"] <= self._negligible)][:2]
        advice = f"{opening} {' or '.join(map(self._name, as_good))}."
        if (others := table.drop(as_good).query("regret > 0")).empty:
            return advice
        # Accuracy is what a search uses unless it is told otherwise.
        key = "ACC" if "ACC" in others.index else others.index[-1]
        regret, low, high = with_precision(*others.loc[key, ["regret", "low", "high"]])
        loss = f"would {self._loss(regret)}{' on average' * self.is_from_study}"
        return f"{advice} Tuning on {self._name(key)} {loss} (95% CI {low} to {high})."

    @property
    def _negligible(self) -> float:
        """A second metric is advised only if it is shown to lose less than this."""
        best = self.table["value"].iloc[0]
        perfect = self.measure.range[self.measure.higher_is_better]
        return NEGLIGIBLE * min(abs(perfect - best), abs(best))

    def _name(self, key: str) -> str:
        return spoken(key, self.metrics)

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
    elif metric and judged_by(metric) == "scores":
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
