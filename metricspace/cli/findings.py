"""`metricspace findings`"""

import json
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from metricspace.cli.workspace import WorkspaceOption, open_explorer

if TYPE_CHECKING:
    from metricspace.analyses.findings import Findings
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
    found = analysis.run(scope, analysis.FindingsParams(multiclass=many_classes))
    if format == "json":
        print(json.dumps([_as_json(each) for each in found.claims], indent=2, allow_nan=False))
    else:
        _print_table(found, _answers(scope) if many_classes else _ours(scope, found))


def _ours(scope: "Scope", found: "Findings") -> list[str]:
    from metricspace.analyses import goal_findings

    return [found.agreement, f"Our own finding, on goals: {goal_findings.run(scope).summary}"]


def _answers(scope: "Scope") -> list[str]:
    from metricspace.analyses import hierarchy, multiclass_map
    from metricspace.analyses.multiclass_map import MulticlassMapParams, bundled
    from metricspace.analyses.regret import matrix as regret_matrix
    from metricspace.analyses.regret.matrix import MatrixParams

    moved = multiclass_map.run(scope, MulticlassMapParams())
    results = moved, hierarchy.run(scope), regret_matrix.run(bundled(scope, True), MatrixParams())
    return [each.summary for each in results]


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


def _print_table(found: "Findings", closing: list[str]) -> None:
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
