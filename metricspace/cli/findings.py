"""`metricspace findings`"""

import json
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from metricspace.cli.workspace import WorkspaceOption, open_explorer

if TYPE_CHECKING:
    from metricspace.analyses.findings import Findings
    from metricspace.study.claims.claim import Result
    from metricspace.study.claims.verdicts import Finding


def findings(
    format: Annotated[Literal["table", "json"], typer.Option(help="How to print them.")] = "table",
    workspace: WorkspaceOption = None,
) -> None:
    """Judge the 17 claims of the 2004 study on the bundled models."""
    from metricspace.analyses import findings as analysis
    from metricspace.analyses.scope import Selection

    found = analysis.findings(open_explorer().scope(Selection()))
    if format == "json":
        print(json.dumps([_as_json(each) for each in found.claims], indent=2, allow_nan=False))
    else:
        _print_table(found)


def _as_json(finding: "Finding") -> dict[str, Any]:
    unfloored = finding.without_floor and _result_as_json(finding.without_floor)
    heading = {"number": finding.number, "claim": finding.claim, "rule": finding.rule}
    return heading | _result_as_json(finding.result) | {"without_floor": unfloored}


def _result_as_json(result: "Result") -> dict[str, Any]:
    return {
        "verdict": result.verdict,
        "summary": result.summary,
        "conditions": {text: bool(is_met) for text, is_met in result.conditions.items()},
        "measure": result.measure,
        "figures": json.loads(result.figures.to_json()),
    }


def _print_table(found: "Findings") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table("#", "Claim, and our figure", "Verdict", "Without the floor", box=box.SIMPLE_HEAD)
    for each in found.claims:
        claim = f"[bold]{each.claim}[/]\n{each.result.summary}\n"
        unfloored = each.without_floor.verdict if each.without_floor else ""
        table.add_row(str(each.number), claim, each.verdict, unfloored)
    console = Console(highlight=False)
    console.print(found.headline, table, found.agreement, sep="\n")
