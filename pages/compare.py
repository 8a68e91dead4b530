"""Is one model significantly better than another?"""

from dataclasses import replace
from typing import Any

import pandas as pd
from dash import html

from components import pickers
from components.goal import GOAL, goal_fields, read_goal
from components.page import Page, Query
from components.panels import View
from components.pickers import METRICS, Pick
from components.retraining import RetrainOffer
from components.selector_bar import CALIBRATION, PROBLEM
from components.widgets import link, message, model_link, score, text_table, toolbar
from metricspace.analyses import compare
from metricspace.analyses.compare import CompareParams, ComparisonResult
from metricspace.analyses.default_pair import is_picked_on_test, to_compare
from metricspace.analyses.methods import methods
from metricspace.analyses.scope import Selection
from metricspace.analyses.thresholds import default_models, stated
from metricspace.errors import UnavailableError
from metricspace.wording import number
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.model_search import require_models

page = Page(
    "/compare",
    "Compare",
    "Is one model significantly better than another?",
    selectors=(PROBLEM, METRICS, CALIBRATION),
    one_problem=True,
)


def _seed_options(explorer: Explorer, problem: str) -> dict[str, str]:
    has_seeds = problem and methods(explorer.load(problem))
    return {"all": "Averaged", "single": "Single runs"} if has_seeds else {}


MODELS = replace(pickers.MODELS, label="Models (the first is compared with the others)")
SEEDS = Pick("seeds", "Seeds", _seed_options, default="all", hides=True)
SEEDS.follow_problem()
RETRAIN = RetrainOffer("compare-retraining", MODELS)
RETRAIN.wire()
COMPARED = (MODELS, SEEDS, RETRAIN.finished, *GOAL)

METHOD = (
    "All the models are scored on the same bootstrap resamples of the test set. Each interval "
    "stands alone, but significance is corrected for all the pairs and metrics, so it takes more "
    "than an interval that excludes zero."
)

Picked = tuple[str, ...]


@page.answer(*COMPARED)
def answer(explorer: Explorer, selection: Selection, picked: Picked, *chosen: Any) -> str:
    found = _comparison(explorer, selection, picked, *chosen)
    summary, are_single = found.summary, found.sides["runs"].map(len).max() == 1
    if are_single and is_picked_on_test(explorer.load(selection.problem), picked):
        return f"{summary} The default models were selected on this test set, which favours them."
    return summary


@page.panel("Differences, with paired 95% intervals", *COMPARED, sized=True, leads=True)
def differences(explorer: Explorer, selection: Selection, *chosen: Any, width: int) -> View:
    found = _comparison(explorer, selection, *chosen)
    key = "A filled dot marks a significant difference, and ↓ a loss."
    caption = f"{key} {found.caption} {found.settings}"
    more = found.measured.differences[["p", "margin", "rows_needed", "seeds_needed"]]
    return View(
        found.figure(width),
        _with_thresholds(found.table.join(more), found),
        caption,
        result=found,
        method=METHOD,
    )


@page.panel("Test scores", *COMPARED, graph=False)
def scores(explorer: Explorer, selection: Selection, *chosen: Any) -> View:
    found = _comparison(explorer, selection, *chosen)
    models, table = (
        found.sides[["name", "learner", "threshold"]].dropna(axis=1, how="all"),
        found.measured.scores,
    )
    rows = [
        (
            model_link(model, side.name) if len(side.runs) == 1 else side.name,
            *(score(key, each, 4) for key, each in table.loc[model].items()),
        )
        for model, side in zip(table.index, found.sides.itertuples(), strict=True)
    ]
    header = ["Model", *(found.metrics[metric].name for metric in table)]
    content = text_table(header, rows, numeric=range(1, len(header)))
    return View(content, models.join(table).reset_index(names="model"), found.settings)


@page.panel("Significance tests", *COMPARED, graph=False)
def tests(explorer: Explorer, selection: Selection, *chosen: Any) -> View:
    found = _comparison(explorer, selection, *chosen)
    if found.why_no_tests:
        raise UnavailableError(found.why_no_tests)
    which = "DeLong's test is of ROC AUC, and McNemar's of accuracy."
    if not explorer.catalog.problem(selection.problem).task.has_threshold:
        which = "McNemar's test is of accuracy; DeLong's takes two classes."
    if found.tests.empty:
        raise UnavailableError(which, needs="metric")
    table = _with_thresholds(found.tests.drop(columns="p_holm"), found)
    rows = [
        (
            row.first,
            row.second,
            row.test,
            _p(row.p),
            _p(row.p_corrected),
            row.winner or html.Span("Not significant", className="dim"),
        )
        for row in table.itertuples()
    ]
    header = ["Model", "Against", "Test", "p", "Corrected p", "Winner"]
    caption = f"{which} The verdict uses the p that is corrected for all the pairs and metrics."
    caption = f"{caption} {found.settings}"
    return View(
        html.Div(text_table(header, rows, numeric=(3, 4)), className="tests"), table, caption
    )


@page.layout
def layout(query: Query) -> list[Any]:
    retrain = html.Div(RETRAIN.field(query), className="whole-row")
    select = link("Select", "/select")
    return [
        toolbar(*goal_fields(query, selects=False)),
        differences.card(MODELS.field(query), SEEDS.field(query), retrain),
        scores.card(),
        tests.card(),
        message(["To select a model for a goal and get a rule to deploy, go to ", select, "."]),
    ]


def _comparison(
    explorer: Explorer,
    selection: Selection,
    picked: Picked,
    seeds: str,
    _retrained: str,
    *asked: str,
) -> ComparisonResult:
    require_models(explorer, selection.problem, picked)
    goal = stated(read_goal(*asked))
    if goal and not picked:
        picked = explorer.run(default_models, Selection(selection.problem), goal)
    ids = to_compare(explorer.load(selection.problem), picked)
    params = CompareParams(models=ids, all_seeds=seeds == "all")
    return explorer.run(compare.run, selection, params, goal)


def _with_thresholds(pairs: pd.DataFrame, found: ComparisonResult) -> pd.DataFrame:
    """Name both models' thresholds in a download, unless they have none."""
    own = found.sides.set_index("name")["threshold"].dropna()
    columns = {f"{side}_threshold": pairs[side].map(own) for side in ("first", "second")}
    return pairs.assign(**columns) if len(own) else pairs


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value)
