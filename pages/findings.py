"""Do the 2004 claims hold today?"""

from typing import Any

import pandas as pd
from dash import ALL, Input, Output, callback, ctx, dcc, html, no_update
from dash.development.base_component import Component

from components.claims import PROBLEM_NAMES, check_badge, claim_card, verdict_of
from components.controls import Choice
from components.many_classes import MANY_CLASSES, ManyClassPanels
from components.page import Page, Query
from components.panels import View, remember_shown
from components.tabs import TABS, Tab
from components.widgets import card, link, text_table
from metricspace.analyses import findings, goal_findings
from metricspace.analyses.findings import Findings, FindingsParams, bagging
from metricspace.analyses.scope import Selection
from metricspace.plots.base import metric_names
from metricspace.plots.curves import curve_figure
from metricspace.plots.findings import PAIR_WIDTH, control_figure, paired_heatmap
from metricspace.plots.heatmaps import LABEL_WIDTH
from metricspace.plots.palette import LEARNERS
from metricspace.server.context import current_explorer
from metricspace.wording import number
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.exports import to_csv

page = Page("/findings", "Findings", "Do the claims of 2004 hold today?", selectors=())

TWO_CLASSES = Tab("two", "Two classes, as in 2004")
GOALS = Tab("goals", "Our finding: goals")
MANY_CLASS_PANELS = ManyClassPanels(page)
EXAMPLE = Choice("example", "Problem", PROBLEM_NAMES, dropdown=True)
YEAR = Choice("year", "Published table", {"2004": "2004", "2006": "2006, with calibration"})

ROW_NAMES = {key: style.name for key, style in LEARNERS.items()} | {
    "BEST": "Best single model",
    "MEAN": "Mean",
}
SOURCES = {
    "2004": "Caruana, Niculescu-Mizil, Crew and Ksikes, “Ensemble Selection from Libraries of "
    "Models”, ICML 2004, Table 1. The mean leaves out SAR. Our ensembles and our best single "
    "model draw on all eleven learners.",
    "2006": "Caruana and Niculescu-Mizil, “An Empirical Comparison of Supervised Learning "
    "Algorithms”, ICML 2006, Table 2, on eleven problems.",
}
DIFFERENCES = {
    "Two problems are stand-ins.": "The original pneumonia data is private and its physics "
    "data could not be had. Hospital and Telescope take their places.",
    "The implementations differ.": "Ours are scikit-learn's, on grids that approach the "
    "original ones. Four more learners help set the top of each scale, but the claims are judged "
    "on the original seven.",
    "There is one split.": "Each problem has 4,000 training and 1,000 validation rows, drawn once. "
    "A close verdict could go the other way on another split.",
    "Scores are clipped.": "Normalized scores below −1 count as −1, or a few overconfident models "
    "would decide the whole map. Clipping was chosen after a pilot study, so each claim whose "
    "figures it changes also shows its verdict without it.",
    "The rules are ours.": "We turned each claim into conditions that can be computed; "
    "“partly” means that some of them are met.",
}


def _findings() -> Findings:
    return current_explorer().run(findings.run, Selection(), FindingsParams())


@page.answer(TABS)
def answer(explorer: Explorer, selection: Selection, tab: str) -> str:
    if tab == GOALS.key:
        return explorer.run(goal_findings.run, Selection()).summary
    if tab == MANY_CLASSES.key:
        again = explorer.run(findings.run, Selection(), FindingsParams(multiclass=True))
        return again.headline
    return _findings().headline


@page.panel("The verdicts", graph=False, tab=TWO_CLASSES)
def verdicts(explorer: Explorer, selection: Selection) -> View:
    claims = _findings().claims
    rows = [
        (
            each.number,
            html.A(each.claim, href=f"#claim-{each.number}"),
            verdict_of(each),
            *(check_badge(each, result) if result else "" for result in each.checks.values()),
        )
        for each in claims
    ]
    table = pd.DataFrame(
        {
            "number": each.number,
            "claim": each.claim,
            "verdict": each.verdict,
            "unclipped": each.without_floor.verdict if each.without_floor else "",
            "our figure": each.result.summary,
            "on rank": each.on_rank.verdict if each.on_rank else "",
            "shuffled": each.shuffled.verdict if each.shuffled else "",
            "close": each.is_close,
        }
        for each in claims
    )
    caption = (
        f"{_findings().close_calls} Such a verdict is marked close. A claim that holds on "
        "shuffled scores needs the verdict on rank for its evidence. "
        "After Caruana and Niculescu-Mizil, “Data Mining in Metric Space”, KDD 2004."
    )
    return View(text_table(["No.", "Claim", "Verdict", *claims[0].checks], rows), table, caption)


@page.panel("The shuffled control", span=6, tab=TWO_CLASSES)
def control(explorer: Explorer, selection: Selection) -> View:
    found = _findings()
    caption = (
        f"A point is a pair of metrics, on the line if nothing changes. {found.against_chance}"
    )
    figure = control_figure(found.control, metric_names(explorer.registry))
    return View(figure, found.control.reset_index(), caption)


# One callback draws all the claims, once the answer is shown: as 17 panels they stall the browser.
@callback(
    Output("claims", "children"),
    Input("theme", "data"),
    Input(f"{page.id}-answer", "children"),
    TABS.state,
)
def claims(theme: str, _answer: str, tab: Any) -> list[Component]:
    if tab != TWO_CLASSES.key:
        return []
    return remember_shown(
        ("claim cards", theme == "dark"),
        lambda: [claim_card(each, theme) for each in _findings().claims],
    )


@callback(
    Output("download", "data", allow_duplicate=True),
    Input({"claim": ALL}, "n_clicks"),
    prevent_initial_call=True,
)
def download_claim(clicks: list[int | None]) -> Any:
    for each in _findings().claims if any(clicks) else ():
        if ctx.triggered_id == {"claim": each.number}:
            table = each.result.figures.reset_index(names=each.result.measure)
            return dcc.send_string(to_csv(table), f"claim-{each.number}.csv", "text/csv")
    return no_update


@page.panel("One tree against 100 bagged trees", EXAMPLE, span=6, tab=TWO_CLASSES)
def bagged(explorer: Explorer, selection: Selection, problem: str) -> View:
    found = bagging(explorer.load(problem))
    models = found.models.assign(
        name=[
            f"{name}: calibration error {each['CAL']:.3f}, Q-score {each['SLQ']:.3f}"
            for name, each in found.models.iterrows()
        ]
    )
    caption = (
        "A calibrated model follows the diagonal. An unpruned tree says only 0 or 1, and is too "
        "sure of both. The Q-score measures the purity of the bins."
    )
    figure = curve_figure(found.reliability, models, "reliability", positive_rate=0)
    return View(figure.update_layout(height=340), found.reliability, caption)


@page.panel("Learners: ours / published", YEAR, tab=TWO_CLASSES)
def learners(explorer: Explorer, selection: Selection, year: str) -> View:
    tables = _findings().published[year]
    ours, theirs = tables.ours, tables.theirs
    names = metric_names(explorer.registry) | ROW_NAMES
    by_column = ", ".join(
        f"{names.get(key, key)} {number(value, 2)}" for key, value in tables.agreement.items()
    )
    caption = [
        html.P([html.B("Rank correlation of the learners: "), f"{by_column}."]),
        f"{_findings().agreement} "
        "Normalized test scores of each learner's best on validation, averaged over the problems; "
        f"blue where ours is higher. Each study has its own scale. Theirs: {SOURCES[year]}",
    ]
    figure = paired_heatmap(ours, theirs, ours - theirs, 0.3, names)
    table = ours.join(theirs, rsuffix=" published").reset_index(names="learner")
    return View(figure, table, caption, LABEL_WIDTH + PAIR_WIDTH * ours.shape[1])


@page.panel("Best raw scores: ours / published", tab=TWO_CLASSES)
def best(explorer: Explorer, selection: Selection) -> View:
    scores = _findings().best_scores
    ours, theirs, advantage = (
        scores.pivot_table(column, "problem", "metric", sort=False).rename(index=PROBLEM_NAMES)
        for column in ("ours", "theirs", "advantage")
    )
    caption = (
        "The best test score of any model or ensemble, on the five problems that both studies "
        "have; blue where ours is better. The splits differ, and with them the share of positives. "
        "Theirs: Caruana, Munson and Niculescu-Mizil, “Getting the Most Out of Ensemble "
        "Selection”, Cornell TR 2006-2045, Table 7."
    )
    figure = paired_heatmap(ours, theirs, advantage, 0.06, metric_names(explorer.registry), 3)
    return View(figure, scores, caption, LABEL_WIDTH + (PAIR_WIDTH + 14) * ours.shape[1])


@page.panel("Which metric stands in for which goal?", tab=GOALS, downloads=("csv", "latex"))
def goals(explorer: Explorer, selection: Selection) -> View:
    found = explorer.run(goal_findings.run, Selection())
    caption = (
        "This finding is ours: the study of 2004 had no goals. Bold marks each goal's highest rank "
        f"correlation, and ▾ one that is significantly lower. {found.rests_on}"
    )
    method = (
        "Every model is Platt scaled. The correlation is computed on each problem and then "
        "averaged, and the metrics' ranks over the problems are compared by Nemenyi's test. With "
        f"seven problems, a metric without a ▾ may still be worse. {' '.join(found.notices)}"
    )
    return View(found.figure(), found.table, caption, 720, found, method=method)


@page.panel("The best stand-in for each goal", graph=False, tab=GOALS)
def stand_ins(explorer: Explorer, selection: Selection) -> View:
    found = explorer.run(goal_findings.run, Selection())

    def estimate(row: Any) -> str:
        return f"{number(row.correlation, 2)} ({number(row.low, 2)} to {number(row.high, 2)})"

    accuracy = found.table[found.table["metric"] == "ACC"]
    rows = [
        (best.goal, found.metrics[best.metric].name, estimate(best), estimate(own))
        for best, own in zip(found.best.itertuples(), accuracy.itertuples(), strict=True)
    ]
    header = ["Goal", "Best stand-in", "Its correlation (95% CI)", "Accuracy's (95% CI)"]
    caption = [
        "The intervals come from resampling the problems. ",
        link("Choose a metric", "/choose"),
        " says what tuning on each would cost.",
    ]
    return View(text_table(header, rows, numeric=[2, 3]), found.best, caption)


@page.layout
def layout(query: Query) -> list[Any]:
    differences = [html.P([html.B(lead), " ", text]) for lead, text in DIFFERENCES.items()]
    of_2004 = [
        verdicts.card(),
        control.card(),
        card("How this study differs from the original", *differences, span=6),
        html.H2("Claim by claim"),
        html.Div(id="claims"),
        bagged.card(EXAMPLE.field(query)),
        html.H2("Against the published results"),
        learners.card(YEAR.field(query)),
        best.card(),
    ]
    tabs = {
        TWO_CLASSES: of_2004,
        GOALS: [goals.card(), stand_ins.card()],
        MANY_CLASSES: MANY_CLASS_PANELS.cards(query),
    }
    return [TABS.holding(query, tabs)]
