"""What does each metric mean?"""

from math import isfinite
from typing import Any

from dash import dcc, html
from dash.development.base_component import Component

from components.page import Page, Query
from components.selector_bar import PROBLEM, task_covered
from components.tabs import TABS, Tab
from components.widgets import card, metric_label
from metricspace.analyses.scope import Selection
from metricspace.metrics.registry import Metric
from metricspace.metrics.standard import TEN
from metricspace.plots.palette import FAMILIES
from metricspace.server.context import current_explorer
from metricspace.tasks.task import BINARY_TASK, MULTICLASS_TASK, Task
from metricspace.wording import number
from metricspace.workspace.explorer import Explorer

page = Page("/metrics", "Metrics", "What does each metric mean?", selectors=())

FAMILY_TRAITS = {
    "threshold": "Threshold metrics depend only on which rows pass a cut-off",
    "ordering": "Ordering metrics depend only on how the scores rank the rows",
    "probability": "Probability metrics measure how close the probabilities are to the labels",
    "hierarchical": "Hierarchical metrics measure the size of an error in the class tree",
    "combined": "Combined metrics blend others",
    "custom": "Your own metrics",
}
ZEROS = {
    "constant": "the constant model",
    "all-positive": "a model that always predicts positive",
    "population": "the mean score of the problem's models",
}
SCALINGS = {
    "Rank": "Each score is replaced by its rank among the problem's models, and the ranks are "
    "standardized. Only the order of the models counts. This is the metric map's default.",
    "Normalized": "0 is a baseline, usually the constant model, and 1 is the problem's best model. "
    "The study of 2004 used it, and it is the model map's default.",
    "Standardized": "Each score minus the mean over the problem's models, divided by their "
    "standard deviation. A few extreme models can dominate it.",
    "Skill": "0 is the constant model and 1 a perfect one, so a model's score does not depend on "
    "the other models.",
}
NOTATION = r"""
There are $n$ rows, $P$ positive and $N$ negative, ranked from the highest score down. Row $i$ has
the label $y_i$ and the score $p_i$. Its *shared label* $f_i$ is the share of positives among the
rows with exactly its score, so that no metric depends on the order of tied rows. $TP$, $FP$, $FN$
and $TN$ count the true and false positives and negatives when $p_i \ge 0.5$ is predicted positive.
Bin $b$ holds $n_b$ rows, with means $\bar y_b$ and $\bar p_b$. Your own problems can have
another threshold and top fraction. The *constant model* predicts $P/n$ for every row.
"""
MULTICLASS_NOTATION = r"""
A model gives row $i$ a probability $p_{ik}$ for each of $K$ classes, and $y_{ik}$ is 1 for its
true class $y_i$. Its predicted class $c_i$ has the highest probability; tied classes share the row.
$TP_k$, $FP_k$, $FN_k$ and $\mathrm{AUC}_k$ set class $k$ against the rest, and a class without
test rows is left out of their means. $t_k$ and $c_k$ are its shares of the rows and of the
predictions. In a hierarchy, $T_i$ and $C_i$ are the nodes from the true and the predicted class up
to the root, which does not count, and $d$ counts edges. The *constant model* predicts the shares of
the classes.
"""
TASKS = {
    Tab("two", "Binary"): (BINARY_TASK, NOTATION),
    Tab("many", "Multiclass"): (MULTICLASS_TASK, MULTICLASS_NOTATION),
}


@page.answer()
def answer(explorer: Explorer, selection: Selection) -> str:
    two, many = (len(task.metrics(explorer.registry)) for task in (BINARY_TASK, MULTICLASS_TASK))
    return (
        f"There are {two} binary and {many} multiclass metrics; the ten of the 2004 study are the "
        "default."
    )


@page.layout
def layout(query: Query) -> list[Any]:
    own = task_covered(PROBLEM.of(query))
    first = next(tab for tab, (task, _) in TASKS.items() if task is own)
    cards = {tab: _cards(task, notation, tab is first) for tab, (task, notation) in TASKS.items()}
    scalings = [html.P([html.B(f"{name}. "), text]) for name, text in SCALINGS.items()]
    about = html.P(
        "A scaling makes metrics comparable within a problem. The sign of losses is flipped, so "
        "higher is always better. Normalized and skill scores are clipped at −1 by default."
    )
    return [TABS.holding(query, cards, first), card("The four scalings", about, *scalings)]


def _cards(task: Task, notation: str, is_linked: bool) -> list[Component]:
    """Lay out one task's metrics. Links to a metric lead to the task that `is_linked`."""
    metrics = task.metrics(current_explorer().registry).values()
    cards: list[Any] = [html.Section(dcc.Markdown(notation, mathjax=True), className="card")]
    for family in FAMILIES:
        if own := [_entry(metric, is_linked) for metric in metrics if metric.family == family]:
            cards += [html.H2(FAMILY_TRAITS[family]), *own]
    return cards


def _entry(metric: Metric, is_linked: bool) -> Component:
    low, high = (number(end, 0) if isfinite(end) else "" for end in metric.range)
    facts = [
        "One of the paper's ten." if metric.id in TEN else "",
        f"{'Higher' if metric.higher_is_better else 'Lower'} is better.",
        f"From {low} to {high}." if low and high else "",
        f"When normalized, 0 is {ZEROS[metric.zero]}.",
    ]
    # Only our own metrics have a formula, so no user's text reaches Markdown.
    formula = dcc.Markdown(f"$$\n{metric.formula}\n$$", mathjax=True) if metric.formula else None
    return html.Section(
        [
            html.H3(metric_label(metric, with_id=True)),
            html.P(metric.summary),
            html.Div(formula, className="formula", tabIndex=0 if formula else None),
            html.P(" ".join(filter(None, facts)), className="caption"),
        ],
        id=f"{'metric' if is_linked else 'other'}-{metric.id}",
        className="card entry span-4",
    )
