"""The Errors page, and the controls that all its panels share."""

from dataclasses import dataclass
from typing import Any

from components import pickers
from components.goal import SELECTED, read_selected
from components.page import Page
from components.retraining import RetrainOffer
from components.selector_bar import PROBLEM
from metricspace.analyses.scope import Selection
from metricspace.metrics.goals import Goal
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.model_search import require_models

page = Page("/errors", "Errors", "Where does a model fail?", selectors=(PROBLEM,), one_problem=True)

MODELS = pickers.MODELS
RETRAIN = RetrainOffer("errors-retraining", MODELS)
RETRAIN.wire()
SUBJECT = (MODELS, RETRAIN.finished, *SELECTED)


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
    picked, _, *asked = values
    require_models(explorer, problem, picked)
    selected = read_selected(explorer, Selection(problem), *asked)
    models = picked or selected.models(explorer, most)
    return Subject(selected.selection, models, selected.goal, bool(picked))
