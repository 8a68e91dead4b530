"""The Errors page, and the controls that all its panels share."""

from dataclasses import dataclass
from typing import Any

from components import pickers
from components.controls import Given
from components.goal import GOAL, read_goal
from components.page import Page
from components.retraining import RetrainOffer
from components.selector_bar import PROBLEM
from metricspace.analyses.scope import Selection
from metricspace.analyses.thresholds import stated
from metricspace.metrics.goals import Goal
from metricspace.workspace.error_analysis import opening_models
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.model_search import require_models

page = Page("/errors", "Errors", "Where does a model fail?", selectors=(PROBLEM,), one_problem=True)

MODELS = pickers.MODELS
RETRAIN = RetrainOffer("errors-retraining", MODELS)
RETRAIN.wire()
LEARNERS = Given("learners")  # those that Select chose among
SUBJECT = (MODELS, RETRAIN.finished, LEARNERS, *GOAL)


@dataclass(frozen=True)
class Subject:
    """The models on show, and the goal that sets their thresholds."""

    selection: Selection  # the problem, and the learners that the model is selected among
    models: tuple[str, ...]
    goal: Goal | None
    are_picked: bool


def read_subject(
    explorer: Explorer, problem: str, values: tuple[Any, ...], most: int = 1
) -> Subject:
    """Read the values of `SUBJECT`. With no model picked, open on the selected one."""
    picked, _, learners, *asked = values
    require_models(explorer, problem, picked)
    goal, known = stated(read_goal(*asked)), explorer.scope(Selection(problem)).available_learners
    among = Selection(
        problem, learners=tuple(x for x in pickers.LEARNERS.read(learners) if x in known)
    )
    return Subject(among, picked or opening_models(explorer, among, goal, most), goal, bool(picked))
