"""Is one model significantly better than another?"""

from dataclasses import replace
from typing import Any

from dash import html

from components import pickers
from components.page import Page, Query
from components.panels import View
from components.pickers import METRICS, Pick
from components.retraining import RetrainOffer
from components.selector_bar import CALIBRATION, PROBLEM
from components.widgets import link, message, model_link, score, text_table
from metricspace.analyses import compare
from metricspace.analyses.compare import CompareParams, ComparisonResult
from metricspace.analyses.compare.sides import is_picked_on_test, to_compare
from metricspace.analyses.methods import methods
from metricspace.analyses.scope import Selection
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
    return {"all": "Average over seeds", "single": "Compare single runs"} if has_seeds else {}


MODELS = replace(pickers.MODELS, label="Models (the first is compared with the others)")
SEEDS = Pick("seeds", "Seeds", _seed_options, default="all", hides=True)
SEEDS.follow_problem()
RETRAIN = RetrainOffer("compare-retraining", MODELS)
RETRAIN.wire()
COMPARED = (MODELS, SEEDS, RETRAIN.finished)

Picked = tuple[str, ...]


@page.answer(*COMPARED)
def answer(explorer: Explorer, selection: Selection, picked: Picked, *chosen: Any) -> str:
    summary = _comparison(explorer, selection, picked, *chosen).summary
    if is_picked_on_test(explorer.load(selection.problem), picked):
        return f"{summary} The default models were selected on this test set, which favours them."
    return summary


@page.panel("Differences, with paired 95% intervals", *COMPARED, sized=True, leads=True)
def differences(explorer: Explorer, selection: Selection, *chosen: Any, width: int) -> View:
    found = _comparison(explorer, selection, *chosen)
    caption = (
        "A filled dot marks a significant difference, corrected for all the pairs and metrics; "
        f"↓ marks a loss. {found.caption}"
    )
    more = found.measured.differences[["p", "margin", "rows_needed", "seeds_needed"]]
    return View(found.figure(width), found.table.join(more), caption, result=found)


@page.panel("Test scores", *COMPARED, graph=False)
def scores(explorer: Explorer, selection: Selection, *chosen: Any) -> View:
    found = _comparison(explorer, selection, *chosen)
    models, table = found.sides[["name", "learner"]], found.measured.scores
    rows = [
        (
            model_link(model, side.name) if len(side.runs) == 1 else side.name,
            *(score(key, each, 4) for key, each in table.loc[model].items()),
        )
        for model, side in zip(table.index, found.sides.itertuples(), strict=True)
    ]
    header = ["Model", *(found.metrics[metric].name for metric in table)]
    content = text_table(header, rows, numeric=range(1, len(header)))
    return View(content, models.join(table).reset_index(names="model"))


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
    table = found.tests.drop(columns="p_holm")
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
    return View(
        html.Div(text_table(header, rows, numeric=(3, 4)), className="tests"), table, caption
    )


@page.layout
def layout(query: Query) -> list[Any]:
    retrain = html.Div(RETRAIN.field(query), className="whole-row")
    select = link("Select", "/select")
    return [
        differences.card(MODELS.field(query), SEEDS.field(query), retrain),
        scores.card(),
        tests.card(),
        message(["To select a model for a goal and get a rule to deploy, go to ", select, "."]),
    ]


def _comparison(
    explorer: Explorer, selection: Selection, picked: Picked, seeds: str, _retrained: str
) -> ComparisonResult:
    require_models(explorer, selection.problem, picked)
    ids = to_compare(explorer.load(selection.problem), picked)
    return explorer.run(compare.run, selection, CompareParams(models=ids, all_seeds=seeds == "all"))


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value)
