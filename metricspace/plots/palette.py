"""One colour and one shape for each metric family and each learner, the same on every page.

The colours are Okabe and Ito's and Paul Tol's, which readers with colour blindness can tell apart,
and are of middle lightness so that they show on both themes.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from metricspace.metrics.registry import Metric


@dataclass(frozen=True)
class Style:
    name: str
    colour: str
    symbol: str


GREY = "#8a919c"
ACCENT = "#2b8ccb"
STAR = "#e8364f"

FAMILIES = {
    "threshold": Style("Threshold", "#e69f00", "square"),
    "ordering": Style("Ordering", ACCENT, "circle"),
    "probability": Style("Probability", "#009e73", "diamond"),
    "combined": Style("Combined", "#cc79a7", "hexagram"),
    "hierarchical": Style("Hierarchical", "#8c6d31", "triangle-down"),
    "custom": Style("Custom", GREY, "cross"),
}
GOAL = Style("Your goal", STAR, "star")
LEARNERS = {
    "DT": Style("Decision tree", "#e69f00", "triangle-up"),
    "KNN": Style("Nearest neighbours", "#56b4e9", "square"),
    "ANN": Style("Neural net", "#009e73", "circle"),
    "SVM": Style("Support vector machine", "#4d82e3", "diamond"),
    "BAG-DT": Style("Bagged trees", "#d55e00", "triangle-down"),
    "BST-DT": Style("Boosted trees", "#c455b0", "cross"),
    "BST-STMP": Style("Boosted stumps", "#ee99aa", "x"),
    "RF": Style("Random forest", "#999933", "pentagon"),
    "LOGREG": Style("Logistic regression", "#44bbaa", "triangle-left"),
    "NB": Style("Naive Bayes", "#a0725b", "triangle-right"),
    "GBT": Style("Gradient-boosted trees", "#9d85e0", "hexagon"),
    "ENS-SEL": Style("Ensemble selection", "#858d9a", "star-diamond"),
    "AVG-ALL": Style("Average of all models", "#b4bac3", "star-square"),
}
CALIBRATIONS = {
    "none": Style("None", GREY, "circle"),
    "platt": Style("Platt", ACCENT, "square"),
    "isotonic": Style("Isotonic", "#e69f00", "diamond"),
    "temperature": Style("Temperature", ACCENT, "square"),
}
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")

# For heatmaps: light enough throughout for dark numbers to be read on them.
Scale = list[list[Any]]  # places from 0 to 1, and their colours
SEQUENTIAL: Scale = [[0, "#f7f9fb"], [0.6, "#bcdaee"], [1, "#3f97d3"]]
# For points: of middle lightness throughout, so that both ends show on both themes.
SHADES: Scale = [[0, "#3a6fd0"], [0.35, "#44bbaa"], [0.7, "#e6c229"], [1, "#d55e00"]]
LOSSES: Scale = [[0, "#fdfaf5"], [0.5, "#f7cb8e"], [1, "#e0762a"]]
DIVERGING: Scale = [[0, "#e0762a"], [0.5, "#f7f9fb"], [0.8, "#bcdaee"], [1, "#3f97d3"]]


def learner_styles(learners: Iterable[str]) -> dict[str, Style]:
    """Assign styles. The study's learners keep their own, and others take those that are free."""
    wanted = list(dict.fromkeys(learners))
    styles = {learner: style for learner, style in LEARNERS.items() if learner in wanted}
    free = [style for learner, style in LEARNERS.items() if learner not in wanted]
    spare = cycle(free or [Style("", GREY, "circle-open")])
    for learner, style in zip(sorted(set(wanted) - set(styles)), spare, strict=False):
        styles[learner] = Style(learner, style.colour, style.symbol)
    return styles


def model_lines(learners: Iterable[str]) -> list[dict[str, str]]:
    """Give each model a line in its learner's colour, or in a free one if that is taken."""
    owners = list(learners)
    styles = learner_styles(owners)
    taken = {style.colour for style in styles.values()}
    spare = cycle(
        [style.colour for style in LEARNERS.values() if style.colour not in taken] or [GREY]
    )
    return [
        {"color": next(spare) if owner in owners[:place] else styles[owner].colour, "dash": dash}
        for place, (owner, dash) in enumerate(zip(owners, cycle(DASHES), strict=False))
    ]


def metric_lines(metrics: Iterable[Metric]) -> dict[str, dict[str, str]]:
    """Give each metric a line, by id: its family's colour, and a dash of its own within that."""
    seen: Counter[str] = Counter()
    lines = {}
    for metric in metrics:
        dash = DASHES[seen[metric.family] % len(DASHES)]
        lines[metric.id] = {"color": FAMILIES[metric.family].colour, "dash": dash}
        seen[metric.family] += 1
    return lines


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def learner_name(learner: str) -> str:
    return LEARNERS[learner].name if learner in LEARNERS else learner


def learner_label(learner: str) -> str:
    return f"{learner} · {LEARNERS[learner].name}" if learner in LEARNERS else learner
