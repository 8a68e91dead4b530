"""The page that the parts of Choose a metric put their panels on."""

from components.page import Page
from components.pickers import LEARNERS, METRICS
from components.selector_bar import CALIBRATION, FLOOR, PROBLEM

page = Page(
    "/choose",
    "Choose a metric",
    "Which metric should I tune on?",
    selectors=(PROBLEM, METRICS, LEARNERS, CALIBRATION, FLOOR),
    stores_results=True,
)
