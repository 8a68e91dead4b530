"""The study's answer for many classes and hierarchies, as a tab that two pages show."""

from typing import Any

import pandas as pd
from dash import html
from dash.development.base_component import Component

from components.claims import check_badge, verdict_of
from components.codes import explained
from components.controls import Choice
from components.page import Page, Query
from components.panels import View
from components.tabs import Tab
from components.widgets import link, text_table
from metricspace.analyses import findings, hierarchy, multiclass_map
from metricspace.analyses.findings import FindingsParams
from metricspace.analyses.multiclass_map import MulticlassMapParams
from metricspace.analyses.regret import matrix as regret_matrix
from metricspace.analyses.regret.matrix import MatrixParams
from metricspace.analyses.scope import ALL_MANY_CLASS, Selection
from metricspace.plots.regrets import advice_figure
from metricspace.study.claims.verdicts import Finding
from metricspace.workspace.explorer import Explorer

MANY_CLASSES = Tab("many", "Many classes and hierarchies")
BOTH_SCALED = Choice("both", "Scaling of both maps", {"rank": "Rank", "normalized": "Normalized"})


class ManyClassPanels:
    """Create it once for a page, on import. No selector changes what it shows."""

    def __init__(self, page: Page) -> None:
        def panel(title: str, *controls: Choice, **options: Any) -> Any:
            return page.panel(title, *controls, tab=MANY_CLASSES, **options)

        self.maps = panel("From two classes to many", BOTH_SCALED, sized=True)(two_maps)
        self.others = [
            panel("Which claims survive?", graph=False)(surviving_claims),
            panel("What does a hierarchy add?", span=6)(hierarchies),
            panel("Which metric to select by?", span=6)(select_by),
        ]

    def cards(self, query: Query) -> list[Component]:
        return [self.maps.card(BOTH_SCALED.field(query)), *(each.card() for each in self.others)]


def two_maps(explorer: Explorer, selection: Selection, scaling: str, width: int) -> View:
    found = explorer.run(multiclass_map.run, Selection(), MulticlassMapParams(scaling=scaling))
    key = "A line leads from a metric's place with two classes to its place with many, whose 95% "
    key += "region is shaded. "
    return View(found.figure(width), found.table, [_finding(found.summary), key, found.caption])


def surviving_claims(explorer: Explorer, selection: Selection) -> View:
    found = explorer.run(findings.run, Selection(), FindingsParams(multiclass=True))
    pairs = list(
        zip(
            explorer.run(findings.run, Selection(), FindingsParams()).claims,
            found.claims,
            strict=False,
        )
    )
    header = ["No.", "Claim, and our figure for many classes", "Two classes", "Many classes"]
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
    content = text_table([*header, *found.claims[0].checks], [_claim_row(*each) for each in pairs])
    key = "A verdict is close if it changes when one problem is left out. "
    return View(content, table, [_finding(found.headline), key, found.against_chance])


def hierarchies(explorer: Explorer, selection: Selection) -> View:
    found = explorer.run(hierarchy.run, Selection())
    key = (
        "Right: what accuracy leaves unexplained of the metric on the validation rows, correlated "
        "with the same on the test rows. It is 0 if that rest is noise. "
    )
    return View(found.figure(), found.table, [_finding(found.summary), key, found.caption])


def select_by(explorer: Explorer, selection: Selection) -> View:
    found = explorer.run(regret_matrix.run, Selection(ALL_MANY_CLASS), MatrixParams())
    ranked = found.advice
    key = f"Mean regret on all ten metrics, in colour, and the worst, in grey. {found.rests_on} "
    more = link("Say which you care about.", "/choose", problem=ALL_MANY_CLASS)
    table = ranked.reset_index(names="Select by")
    return View(advice_figure(ranked, found.metrics), table, [_finding(found.summary), key, more])


def _claim_row(two: Finding, many: Finding) -> list[Any]:
    figure = html.Div(explained(many.result.summary), className="dim")
    checks = (check_badge(many, each) if each else "" for each in many.checks.values())
    claim = [html.Div(explained(many.claim)), figure]
    return [many.number, claim, verdict_of(two), verdict_of(many), *checks]


def _finding(sentence: str) -> Component:
    return html.P(explained(sentence), className="finding")
