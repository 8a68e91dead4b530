"""The multiclass study's results, as a tab that two pages share."""

from typing import Any

import pandas as pd
from dash import html
from dash.development.base_component import Component

from components.claims import check_badge, claim_table, verdict_of
from components.codes import explained
from components.controls import Choice
from components.page import Page, Query
from components.panels import View
from components.tabs import Tab
from components.widgets import link
from metricspace.analyses import findings, hierarchy, multiclass_map
from metricspace.analyses.findings import FindingsParams
from metricspace.analyses.multiclass_map import MulticlassMapParams
from metricspace.analyses.regret import matrix as regret_matrix
from metricspace.analyses.regret.matrix import MatrixParams
from metricspace.analyses.scope import ALL_MULTICLASS, Selection
from metricspace.plots.regrets import ADVICE_WIDTH, advice_figure
from metricspace.study.claims.verdicts import Finding
from metricspace.workspace.explorer import Explorer

MULTICLASS = Tab("many", "Multiclass")
BOTH_SCALED = Choice("both", "Scaling of both maps", {"rank": "Rank", "normalized": "Normalized"})


class MulticlassPanels:
    """The tab's panels, which ignore the selectors. Create them once per page, on import."""

    def __init__(self, page: Page) -> None:
        def panel(title: str, *controls: Choice, **options: Any) -> Any:
            return page.panel(title, *controls, tab=MULTICLASS, **options)

        self.maps = panel("Binary and multiclass maps", BOTH_SCALED, sized=True)(two_maps)
        self.others = [
            panel("Which claims hold for multiclass problems?", graph=False)(surviving_claims),
            panel("What does a hierarchy add?", span=6)(hierarchies),
            panel("Which metric should I select by?", span=6)(select_by),
        ]

    def cards(self, query: Query) -> list[Component]:
        return [self.maps.card(BOTH_SCALED.field(query)), *(panel.card() for panel in self.others)]


def two_maps(explorer: Explorer, selection: Selection, scaling: str, width: int) -> View:
    result = explorer.run(multiclass_map.run, Selection(), MulticlassMapParams(scaling=scaling))
    key = "A line joins a metric's binary and multiclass positions. Shading: 95% regions. "
    caption = [_finding(result.summary), key, result.rests_on]
    return View(result.figure(width), result.table, caption, method=" ".join(result.notices))


def surviving_claims(explorer: Explorer, selection: Selection) -> View:
    result = explorer.run(findings.run, Selection(), FindingsParams(multiclass=True))
    binary = explorer.run(findings.run, Selection(), FindingsParams())
    pairs = list(zip(binary.claims, result.claims, strict=False))
    header = ["No.", "Claim, and the multiclass result", "Binary", "Multiclass"]
    table = pd.DataFrame(
        {
            "number": many.number,
            "claim": many.claim,
            "two classes": two.verdict,
            "many classes": many.verdict,
            "our figure": many.result.summary,
            "close": many.is_close,
            **{name.lower(): each.verdict if each else "" for name, each in many.checks.items()},
        }
        for two, many in pairs
    )
    content = claim_table(
        [*header, *result.claims[0].checks], [_claim_row(*pair) for pair in pairs]
    )
    return View(content, table, [_finding(result.headline)], method=result.method)


def hierarchies(explorer: Explorer, selection: Selection) -> View:
    result = explorer.run(hierarchy.run, Selection())
    key = "A residual correlation above 0 means that the metric adds information to accuracy. "
    caption = [_finding(result.summary), key, result.rests_on]
    return View(result.figure(), result.table, caption, 420, method=" ".join(result.notices))


def select_by(explorer: Explorer, selection: Selection) -> View:
    result = explorer.run(regret_matrix.run, Selection(ALL_MULTICLASS), MatrixParams())
    ranked = result.advice
    key = (
        f"The mean regret over the ten metrics is in colour, the worst in grey. {result.rests_on} "
    )
    more = link("Choose the metrics that you care about.", "/choose", problem=ALL_MULTICLASS)
    table = ranked.reset_index(names="Select by")
    caption = [_finding(result.summary), key, more]
    return View(advice_figure(ranked, result.metrics), table, caption, ADVICE_WIDTH)


def _claim_row(two: Finding, many: Finding) -> list[Any]:
    figure = html.Div(explained(many.result.summary), className="dim")
    checks = (check_badge(many, check) if check else "" for check in many.checks.values())
    claim = [html.Div(explained(many.claim)), figure]
    return [many.number, claim, verdict_of(two), verdict_of(many), *checks]


def _finding(sentence: str) -> Component:
    return html.P(explained(sentence), className="finding")
