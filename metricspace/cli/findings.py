"""`metricspace findings`"""

import json
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from metricspace.cli.workspace import WorkspaceOption, open_explorer

if TYPE_CHECKING:
    from metricspace.analyses.findings import JudgedClaims
    from metricspace.analyses.scope import Scope
    from metricspace.study.claims.claim import Result
    from metricspace.study.claims.verdicts import Finding


def findings(
    format: Annotated[Literal["table", "json"], typer.Option(help="How to print them.")] = "table",
    many_classes: Annotated[
        bool, typer.Option("--many-classes", help="Judge claims 1 to 11 on many classes.")
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Judge the 17 claims of the 2004 study on the bundled models."""
    from metricspace.analyses import findings as analysis
    from metricspace.analyses.scope import Selection

    scope = open_explorer().scope(Selection())
    found = analysis.many_class_claims(scope) if many_classes else analysis.findings(scope)
    if format == "json":
        print(json.dumps([_as_json(each) for each in found.claims], indent=2, allow_nan=False))
    else:
        _print_table(
            found, [found.agreement] if isinstance(found, analysis.Findings) else _answers(scope)
        )


def _answers(scope: "Scope") -> list[str]:
    from metricspace.analyses.many_classes import bundled
    from metricspace.analyses.results.many_classes import HierarchyResult, TwoMapsResult
    from metricspace.analyses.results.regret import RegretResult

    maps = [TwoMapsResult(scope.but(scaling=each)) for each in ("normalized", "rank")]
    return [
        each.summary for each in (*maps, HierarchyResult(scope), RegretResult(bundled(scope, True)))
    ]


def _as_json(finding: "Finding") -> dict[str, Any]:
    heading = {"number": finding.number, "claim": finding.claim, "rule": finding.rule}
    checks = {
        "without_floor": finding.without_floor,
        "on_rank": finding.on_rank,
        "shuffled": finding.shuffled,
    }
    return (
        heading
        | _result_as_json(finding.result)
        | {key: result and _result_as_json(result) for key, result in checks.items()}
        | {"close": finding.is_close, "changes_without": finding.changes_without}
    )


def _result_as_json(result: "Result") -> dict[str, Any]:
    return {
        "verdict": result.verdict,
        "summary": result.summary,
        "conditions": {text: bool(is_met) for text, is_met in result.conditions.items()},
        "measure": result.measure,
        "figures": json.loads(result.figures.to_json()),
    }


def _print_table(found: "JudgedClaims", closing: list[str]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    checks = found.claims[0].checks
    table = Table("#", "Claim, and our figure", "Verdict", *checks, box=box.SIMPLE_HEAD)
    for each in found.claims:
        claim = f"[bold]{each.claim}[/]\n{each.result.summary}\n"
        others = (result.verdict if result else "" for result in each.checks.values())
        table.add_row(str(each.number), claim, each.verdict + "\n(close)" * each.is_close, *others)
    console = Console(highlight=False)
    console.print(found.headline, found.close_calls)
    console.print(table, found.against_chance, *closing, sep="\n")
