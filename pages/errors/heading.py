"""The page that both halves of Errors put their panels on, and the models that they share."""

from dataclasses import replace

from components import pickers
from components.page import Page
from components.retraining import RetrainOffer
from components.selector_bar import PROBLEM

page = Page("/errors", "Errors", "Where does a model fail?", selectors=(PROBLEM,), one_problem=True)

MODELS = replace(pickers.MODELS, label="One model, or a few")
RETRAIN = RetrainOffer("errors-retraining", MODELS)
RETRAIN.wire()
