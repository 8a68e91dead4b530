"""Do the 2004 claims hold today?"""

from typing import Any

import pandas as pd
from dash import ALL, Input, Output, callback, ctx, dcc, html, no_update
from dash.development.base_component import Component

from components.claims import PROBLEM_NAMES, check_badge, claim_card, claim_table, verdict_of
from components.controls import Choice
from components.multiclass import MULTICLASS, MulticlassPanels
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

TWO_CLASSES = Tab("two", "The 2004 claims")
GOALS = Tab("goals", "Proxies for goals")
MULTICLASS_PANELS = MulticlassPanels(page)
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
    "Two problems are substitutes.": "The original pneumonia data is private and its physics "
    "data is not available. Hospital and Telescope take their places.",
    "The implementations differ.": "Ours are scikit-learn's, on grids similar to the "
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
    if tab == MULTICLASS.key:
        again = explorer.run(findings.run, Selection(), FindingsParams(multiclass=True))
        return again.headline
    return _findings().headline


@page.panel("The verdicts", graph=False, tab=TWO_CLASSES)
def verdicts(explorer: Explorer, selection: Selection) -> View:
    claims = _findings().claims
    rows = [
        (
            finding.number,
            html.A(finding.claim, href=f"#claim-{finding.number}"),
            verdict_of(finding),
            *(check_badge(finding, result) if result else "" for result in finding.checks.values()),
        )
        for finding in claims
    ]
    table = pd.DataFrame(
        {
            "number": finding.number,
            "claim": finding.claim,
            "verdict": finding.verdict,
            "unclipped": finding.unclipped.verdict if finding.unclipped else "",
            "our figure": finding.result.summary,
            "on rank": finding.on_rank.verdict if finding.on_rank else "",
            "shuffled": finding.shuffled.verdict if finding.shuffled else "",
            "close": finding.is_close,
        }
        for finding in claims
    )
    caption = (
        f"{_findings().close_calls} The claims are from Caruana and Niculescu-Mizil, “Data Mining "
        "in Metric Space”, KDD 2004."
    )
    content = claim_table(["No.", "Claim", "Verdict", *claims[0].checks], rows)
    return View(content, table, caption, method=_findings().method)


@page.panel("The shuffled control", span=6, tab=TWO_CLASSES)
def control(explorer: Explorer, selection: Selection) -> View:
    result = _findings()
    caption = (
        "Each point is a pair of metrics, on the line if shuffling does not change its distance. "
        f"{result.against_chance}"
    )
    figure = control_figure(result.control, metric_names(explorer.registry))
    return View(figure, result.control.reset_index(), caption)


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
        lambda: [claim_card(finding, theme) for finding in _findings().claims],
    )


@callback(
    Output("download", "data", allow_duplicate=True),
    Input({"claim": ALL}, "n_clicks"),
    prevent_initial_call=True,
)
def download_claim(clicks: list[int | None]) -> Any:
    for finding in _findings().claims if any(clicks) else ():
        if ctx.triggered_id == {"claim": finding.number}:
            table = finding.result.figures.reset_index(names=finding.result.measure)
            return dcc.send_string(to_csv(table), f"claim-{finding.number}.csv", "text/csv")
    return no_update


@page.panel("One tree against 100 bagged trees", EXAMPLE, span=6, tab=TWO_CLASSES)
def bagged(explorer: Explorer, selection: Selection, problem: str) -> View:
    result = bagging(explorer.load(problem))
    models = result.models.assign(name=result.models.index)
    tree, bag = result.models.itertuples()
    caption = (
        "A calibrated model follows the diagonal; an unpruned tree predicts only 0 or 1. Bagging "
        f"takes the calibration error from {tree.CAL:.3f} to {bag.CAL:.3f}, and the SLAC Q-score "
        f"from {tree.SLQ:.3f} to {bag.SLQ:.3f}."
    )
    figure = curve_figure(result.reliability, models, "reliability", positive_rate=0)
    return View(figure.update_layout(height=340), result.reliability, caption)


@page.panel("Learners: ours / published", YEAR, tab=TWO_CLASSES)
def learners(explorer: Explorer, selection: Selection, year: str) -> View:
    tables = _findings().published[year]
    ours, theirs = tables.ours, tables.theirs
    names = metric_names(explorer.registry) | ROW_NAMES
    by_column = ", ".join(
        f"{names.get(key, key)} {number(value, 2)}" for key, value in tables.agreement.items()
    )
    caption = f"{_findings().agreement} Blue: ours is higher. Published in {SOURCES[year]}"
    method = (
        "A cell is the normalized test score of the learner's best model on the validation set, "
        "averaged over the problems. Each study has its own scale. The rank correlations of the "
        f"learners, by column: {by_column}."
    )
    figure = paired_heatmap(ours, theirs, ours - theirs, 0.3, names)
    table = ours.join(theirs.add_suffix(" published")).reset_index(names="learner")
    return View(figure, table, caption, LABEL_WIDTH + PAIR_WIDTH * ours.shape[1], method=method)


@page.panel("Best raw scores: ours / published", tab=TWO_CLASSES)
def best(explorer: Explorer, selection: Selection) -> View:
    scores = _findings().best_scores
    ours, theirs, advantage = (
        scores.pivot_table(column, "problem", "metric", sort=False).rename(index=PROBLEM_NAMES)
        for column in ("ours", "theirs", "advantage")
    )
    caption = (
        "The best test score of any model or ensemble, on the five problems that both studies "
        "have; blue where ours is better. The splits differ, and so do the prevalences. "
        "Published in Caruana, Munson and Niculescu-Mizil, “Getting the Most Out of Ensemble "
        "Selection”, Cornell TR 2006-2045, Table 7."
    )
    figure = paired_heatmap(ours, theirs, advantage, 0.06, metric_names(explorer.registry), 3)
    return View(figure, scores, caption, LABEL_WIDTH + (PAIR_WIDTH + 14) * ours.shape[1])


@page.panel("Which metric is the best proxy for each goal?", tab=GOALS, downloads=("csv", "latex"))
def goals(explorer: Explorer, selection: Selection) -> View:
    result = explorer.run(goal_findings.run, Selection())
    caption = (
        "This finding is ours: the study of 2004 had no goals. Bold marks each goal's highest rank "
        f"correlation, and ▾ one that is significantly lower. {result.rests_on}"
    )
    method = (
        "Every model is Platt scaled. The correlation is computed on each problem and then "
        "averaged, and the metrics' ranks over the problems are compared by Nemenyi's test. With "
        f"seven problems, a metric without a ▾ may still be worse. {' '.join(result.notices)}"
    )
    return View(result.figure(), result.table, caption, 720, result, method=method)


@page.panel("The best proxy, compared with accuracy", graph=False, tab=GOALS)
def stand_ins(explorer: Explorer, selection: Selection) -> View:
    result = explorer.run(goal_findings.run, Selection())

    def estimate(row: Any) -> str:
        return f"{number(row.correlation, 2)} ({number(row.low, 2)} to {number(row.high, 2)})"

    accuracy = result.table[result.table["metric"] == "ACC"]
    rows = [
        (best.goal, result.metrics[best.metric].name, estimate(best), estimate(own))
        for best, own in zip(result.best.itertuples(), accuracy.itertuples(), strict=True)
    ]
    header = ["Goal", "Best proxy", "Its correlation (95% CI)", "Accuracy's (95% CI)"]
    caption = [
        "The intervals come from resampling the problems. ",
        link("Choose a metric", "/choose"),
        " says what tuning on each would cost.",
    ]
    return View(text_table(header, rows, numeric=[2, 3]), result.best, caption)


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
        MULTICLASS: MULTICLASS_PANELS.cards(query),
    }
    return [TABS.holding(query, tabs)]
