"""The claims of the 2004 paper: a table of verdicts, and a card with a plot for each claim."""

from collections.abc import Iterable, Sequence
from typing import Any

from dash import dcc, html
from dash.development.base_component import Component

from components.codes import explained
from components.widgets import attributes, text_table
from metricspace.metrics.standard import STANDARD
from metricspace.plots.base import CONFIG, metric_names, template
from metricspace.plots.findings import claim_plot
from metricspace.plots.palette import LEARNERS
from metricspace.study.claims.claim import Result
from metricspace.study.claims.verdicts import Finding
from metricspace.study.datasets import DATASETS, bundled_ids
from metricspace.wording import listing

PROBLEM_NAMES = {key: DATASETS[key].name for key in bundled_ids()}
NAMES = PROBLEM_NAMES | metric_names(STANDARD) | {key: s.name for key, s in LEARNERS.items()}
MARKS = {"holds": "●", "partly": "◐", "fails": "○"}


def claim_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Component:
    """Tabulate claims, each as its number, its text and then its verdicts."""
    style = {"--verdicts": len(header) - 2}  # for the layout on a phone
    return html.Div(text_table(header, rows), className="claim-table", style=style)


def claim_card(finding: Finding, theme: str) -> Component:
    result = finding.result
    figures = result.figures.rename(index=NAMES, columns=NAMES)
    focus = [NAMES.get(each, each) for each in result.focus]
    plot = claim_plot(figures, result.measure, focus, result.limit).to_dict()
    plot["layout"]["template"] = template(theme)
    style = {"height": plot["layout"].pop("height")}
    head = [html.H2(explained(f"{finding.number}. {finding.claim}")), _downloads(finding.number)]
    children = [
        html.Div(head, className="card-head"),
        _judgement(finding),
        dcc.Graph(figure=plot, responsive=True, config=CONFIG, style=style),
        html.Div(f"Holds when {finding.rule}.", className="caption"),
    ]
    return html.Section(children, id=f"claim-{finding.number}", className="card panel")


def badge(verdict: str) -> Component:
    return html.Span(f"{MARKS[verdict]} {verdict}", className=f"verdict {verdict}")


def check_badge(finding: Finding, check: Result) -> Component:
    """Show the verdict of a robustness check. The shuffled control's has no colour, since holding
    on shuffled scores is no success."""
    kind = "control" if check is finding.shuffled else None
    return html.Span(badge(check.verdict), className=kind)


def verdict_of(finding: Finding) -> Component:
    if not finding.is_close:
        return badge(finding.verdict)
    return html.Span([badge(finding.verdict), " ", html.Span("close", className="close-call")])


def _judgement(finding: Finding) -> Component:
    result = finding.result
    lines = [html.P(explained([verdict_of(finding), " ", result.summary]))]
    if result.verdict == "partly":
        unmet = [text for text, is_met in result.conditions.items() if not is_met]
        lines.append(html.P(f"Not met: {'; '.join(unmet)}.", className="dim"))
    for verdict in dict.fromkeys(finding.changes_without.values()):
        names = [PROBLEM_NAMES[key] for key, v in finding.changes_without.items() if v == verdict]
        left_out = f"Leaving out {'any one of ' * (len(names) > 1)}{listing(names)}: "
        lines.append(html.P([left_out, badge(verdict)], className="dim"))
    for check, other in finding.checks.items():
        if other:
            is_news = other.verdict != result.verdict or other is finding.on_rank
            mark, how = check_badge(finding, other), other.summary * is_news
            lines.append(html.P([f"{check}: ", mark, " ", how], className="dim"))
    return html.Div(lines, className="judgement")


def _downloads(number: int) -> Component:
    """Make the download buttons. The page handles CSV, and assets/display.js the images."""
    buttons = {
        "CSV": {"id": {"claim": number}},
        "SVG": attributes(data_image="svg"),
        "PNG": attributes(data_image="png"),
    }
    return html.Div(
        [
            html.Button(
                kind,
                className="quiet",
                **named,
                **attributes(aria_label=f"Download claim {number} as {kind}"),
            )
            for kind, named in buttons.items()
        ],
        className="downloads",
    )
