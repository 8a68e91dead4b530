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
    format: Annotated[Literal["table", "json"], typer.Option(help="What to print.")] = "table",
    multiclass: Annotated[
        bool, typer.Option("--many-classes", help="Test claims 1 to 11 on multiclass data.")
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Test the 17 claims of the 2004 study on the bundled models."""
    from metricspace.analyses import findings as analysis
    from metricspace.analyses.scope import Selection

    scope = open_explorer().scope(Selection())
    result = analysis.run(scope, analysis.FindingsParams(multiclass=multiclass))
    if format == "json":
        print(json.dumps([_as_json(each) for each in result.claims], indent=2, allow_nan=False))
    else:
        _print_table(
            result,
            _multiclass_summaries(scope) if multiclass else _binary_summaries(scope, result),
        )


def _binary_summaries(scope: "Scope", result: "Findings") -> list[str]:
    from metricspace.analyses import goal_findings

    return [result.agreement, f"Our own finding, on goals: {goal_findings.run(scope).summary}"]


def _multiclass_summaries(scope: "Scope") -> list[str]:
    from metricspace.analyses import hierarchy, multiclass_map
    from metricspace.analyses.multiclass_map import MulticlassMapParams, bundled
    from metricspace.analyses.regret import matrix as regret_matrix
    from metricspace.analyses.regret.matrix import MatrixParams

    metric_map = multiclass_map.run(scope, MulticlassMapParams())
    results = (
        metric_map,
        hierarchy.run(scope),
        regret_matrix.run(bundled(scope, True), MatrixParams()),
    )
    return [each.summary for each in results]


def _as_json(finding: "Finding") -> dict[str, Any]:
    heading = {"number": finding.number, "claim": finding.claim, "rule": finding.rule}
    checks = {
        "without_floor": finding.unclipped,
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


def _print_table(findings: "Findings", closing: list[str]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    checks = findings.claims[0].checks
    table = Table("#", "Claim and result", "Verdict", *checks, box=box.SIMPLE_HEAD)
    for finding in findings.claims:
        claim = f"[bold]{finding.claim}[/]\n{finding.result.summary}\n"
        others = (result.verdict if result else "" for result in finding.checks.values())
        table.add_row(
            str(finding.number), claim, finding.verdict + "\n(close)" * finding.is_close, *others
        )
    console = Console(highlight=False)
    console.print(findings.headline, findings.close_calls)
    console.print(table, findings.against_chance, *closing, sep="\n")
