"""The page that both halves of Choose a metric put their panels on."""

from components.page import Page
from components.pickers import LEARNERS, METRICS
from components.selector_bar import CALIBRATION, FLOOR, PROBLEM

page = Page(
    "/choose",
    "Choose a metric",
    "If I select by one metric, what do I lose on another?",
    selectors=(PROBLEM, METRICS, LEARNERS, CALIBRATION, FLOOR),
)
