"""Do the 2004 claims hold today?"""

from functools import partial
from typing import Any

import pandas as pd
from dash import html
from dash.development.base_component import Component

from components.controls import Choice
from components.figures.curves import curve_figure
from components.figures.findings import PAIR_WIDTH, claim_plot, paired_heatmap
from components.figures.heatmaps import LABEL_WIDTH
from components.page import Page, Query
from components.palette import LEARNERS
from components.panels import Panel, Source, View
from components.widgets import card, metric_names, number, text_table
from metricspace.explorer.explorer import Explorer
from metricspace.explorer.findings import bagging, findings
from metricspace.explorer.selection import Selection
from metricspace.server.context import current_explorer
from metricspace.study.claims.claim import Claim
from metricspace.study.claims.verdicts import CLAIMS, Finding
from metricspace.study.datasets import DATASETS

page = Page("/findings", "Findings", "Do the claims of 2004 hold today?", selectors=())

PROBLEM_NAMES = {key: dataset.name for key, dataset in DATASETS.items()}
EXAMPLE = Choice("example", "Problem", PROBLEM_NAMES, dropdown=True)
YEAR = Choice("year", "Published table", {"2004": "2004", "2006": "2006, with calibration"})

MARKS = {"holds": "●", "partly": "◐", "fails": "○"}
ROW_NAMES = {key: style.name for key, style in LEARNERS.items()} | {"BEST": "Best single model"}
SOURCES = {
    "2004": "Caruana, Niculescu-Mizil, Crew and Ksikes, “Ensemble Selection from Libraries of "
    "Models”, ICML 2004, Table 1. The mean leaves out SAR. ENS-SEL is ensemble selection, BEST "
    "the best single model and AVG-ALL the average of all; ours draw on all eleven learners.",
    "2006": "Caruana and Niculescu-Mizil, “An Empirical Comparison of Supervised Learning "
    "Algorithms”, ICML 2006, Table 2, on eleven problems.",
}
DIFFERENCES = {
    "Two problems are stand-ins.": "The original pneumonia data is private and its physics "
    "data could not be had. Hospital and Telescope take their places.",
    "The implementations are others.": "Ours are scikit-learn's, on grids that approach the "
    "original ones. Four more learners help set the top of each scale, but the claims are judged "
    "on the original seven.",
    "There is one split.": "Each problem has 4,000 training and 1,000 validation rows, drawn once. "
    "A close verdict could go the other way on another split.",
    "There is a floor.": "Normalized scores below −1 count as −1, or a few overconfident models "
    "would decide the whole map. It was chosen after seeing a pilot study, so each claim whose "
    "figures it changes also shows its verdict without it.",
    "The rules are ours.": "The paper makes its claims in words. We turned each into conditions; "
    "“partly” means that some of them are met.",
}


@page.answer()
def answer(explorer: Explorer, selection: Selection) -> str:
    return findings(explorer).headline


@page.panel("The verdicts", span=7, graph=False)
def verdicts(explorer: Explorer, selection: Selection) -> View:
    claims = findings(explorer).claims
    rows = [
        (
            each.number,
            html.A(each.claim, href=f"#{CLAIM_PANELS[each.number].id}"),
            badge(each.verdict),
            badge(each.without_floor.verdict) if each.without_floor else "",
        )
        for each in claims
    ]
    table = pd.DataFrame(
        {
            "number": each.number,
            "claim": each.claim,
            "verdict": each.verdict,
            "without the floor": each.without_floor.verdict if each.without_floor else "",
            "our figure": each.result.summary,
        }
        for each in claims
    )
    caption = "After Caruana and Niculescu-Mizil, “Data Mining in Metric Space”, KDD 2004."
    return View(text_table(["No.", "Claim", "Verdict", "No floor"], rows), table, caption)


def claim_view(claim: Claim, explorer: Explorer, selection: Selection) -> View:
    result = findings(explorer).claims[claim.number - 1].result
    figures = result.figures.rename(index=PROBLEM_NAMES)
    plot = claim_plot(figures, result.measure, result.focus, result.limit)
    return View(plot, figures.reset_index(names=result.measure), f"Holds when {claim.rule}.")


def claim_panel(claim: Claim) -> Panel:
    source = Source(partial(claim_view, claim), page.selectors, ())
    panel = Panel(f"claim-{claim.number}", f"{claim.number}. {claim.text}", source, span=6)
    panel.wire()
    return panel


CLAIM_PANELS = {claim.number: claim_panel(claim) for claim in CLAIMS}


@page.panel("One tree against 100 bagged trees", EXAMPLE, span=6)
def bagged(explorer: Explorer, selection: Selection, problem: str) -> View:
    found = bagging(explorer, problem)
    models = found.models.assign(
        name=[
            f"{name}: CAL {each['CAL']:.3f}, SLQ {each['SLQ']:.3f}"
            for name, each in found.models.iterrows()
        ]
    )
    caption = (
        "A calibrated model follows the diagonal. An unpruned tree says only 0 or 1, and is too "
        "sure of both. CAL is the calibration error, and SLQ the purity of the bins."
    )
    figure = curve_figure(found.reliability, models, "reliability", positive_rate=0)
    return View(figure.update_layout(height=340), found.reliability, caption)


@page.panel("Learners: ours / published", YEAR)
def learners(explorer: Explorer, selection: Selection, year: str) -> View:
    tables = findings(explorer).published[year]
    ours, theirs = tables.ours, tables.theirs
    names = metric_names(explorer.registry) | ROW_NAMES
    by_column = ", ".join(f"{key} {number(value, 2)}" for key, value in tables.agreement.items())
    caption = [
        html.P([html.B("Rank correlation of the learners: "), f"{by_column}."]),
        "Normalized test scores of each learner's best on validation, averaged over the problems; "
        f"blue where ours is higher. Each study has its own scale. Theirs: {SOURCES[year]}",
    ]
    figure = paired_heatmap(ours, theirs, ours - theirs, 0.3, names)
    table = ours.join(theirs, rsuffix=" published").reset_index(names="learner")
    return View(figure, table, caption, LABEL_WIDTH + PAIR_WIDTH * ours.shape[1])


@page.panel("Best raw scores: ours / published")
def best(explorer: Explorer, selection: Selection) -> View:
    scores = findings(explorer).best_scores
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


def badge(verdict: str) -> Component:
    return html.Span(f"{MARKS[verdict]} {verdict}", className=f"verdict {verdict}")


def judgement(finding: Finding) -> Component:
    result, unfloored = finding.result, finding.without_floor
    lines = [html.P([badge(result.verdict), " ", result.summary])]
    if result.verdict == "partly":
        unmet = [text for text, is_met in result.conditions.items() if not is_met]
        lines.append(html.P(f"Not met: {'; '.join(unmet)}.", className="dim"))
    if unfloored:
        how = unfloored.summary if unfloored.verdict != result.verdict else ""
        lines.append(
            html.P(["Without the floor: ", badge(unfloored.verdict), " ", how], className="dim")
        )
    return html.Div(lines, className="judgement")


@page.layout
def layout(query: Query) -> list[Any]:
    found = findings(current_explorer())
    differences = [html.P([html.B(lead), " ", text]) for lead, text in DIFFERENCES.items()]
    return [
        verdicts.card(),
        card("How this study differs from the original", *differences, span=5),
        html.H2("Claim by claim"),
        *(CLAIM_PANELS[each.number].card(judgement(each)) for each in found.claims),
        bagged.card(EXAMPLE.field(query)),
        html.H2("Against the published results"),
        html.P(found.agreement, className="judgement"),
        learners.card(YEAR.field(query)),
        best.card(),
    ]
