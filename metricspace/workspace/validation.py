"""Validate a rule on new rows that the workspace holds: stored problems, or an uploaded file."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from metricspace.analyses.coarsened import STEP_ROWS, for_curves
from metricspace.analyses.rules import Rule
from metricspace.analyses.scope import Scope, Selection
from metricspace.analyses.validation import analysis
from metricspace.analyses.validation.analysis import ValidateParams, ValidationResult
from metricspace.analyses.validation.new_rows import from_problems, from_table
from metricspace.errors import ForbiddenError
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.loading import load_table
from metricspace.inputs.formats.table import Table
from metricspace.inputs.options import ReadingOptions
from metricspace.problems.records import Problem
from metricspace.workspace.adding.staging import staged
from metricspace.workspace.explorer import Explorer

MOST_OFFERED = 3


@dataclass(frozen=True)
class KnownModels:
    """A problem that has some of a file's models."""

    problem: Problem
    ids: tuple[str, ...]  # empty if the file has all of the problem's models


def validate_problems(
    explorer: Explorer, rule: Rule, problems: Sequence[str], period: str, params: ValidateParams
) -> ValidationResult:
    """Validate a rule on the test rows of stored problems, as a job."""
    loaded = list({data.problem.id: data for data in map(explorer.load, problems)}.values())

    def on_problems(scope: Scope, *_key: object) -> ValidationResult:
        new = from_problems(rule, list(map(for_curves, loaded)), period)
        result = analysis.run(rule, new, params, scope.progress)
        if not all(explorer.catalog.may_see_rows(data.problem.id) for data in loaded):
            _require_no_single_rows(result)
        return result

    revisions = [(data.problem.id, data.problem.name, data.revision) for data in loaded]
    key = rule.to_json(), revisions, period, params, explorer.catalog.user.view_only
    return explorer.run(on_problems, Selection(loaded[0].problem.id), key)


def validate_staged(
    explorer: Explorer,
    rule: Rule,
    key: str,
    options: ReadingOptions,
    period: str,
    params: ValidateParams,
    limits: Limits,
) -> ValidationResult:
    """Validate a rule on an uploaded file, as a job. Nothing is added to the workspace."""
    staged(explorer, key)  # a cached result is only for those who may still read the file

    def on_file(scope: Scope, *_key: object) -> ValidationResult:
        new = from_table(rule, staged_table(explorer, key, limits), options, period, limits)
        return analysis.run(rule, new, params, scope.progress)

    return explorer.run(on_file, Selection(), (rule.to_json(), key, options, period, params))


def staged_table(explorer: Explorer, key: str, limits: Limits) -> Table:
    file = staged(explorer, key)
    return load_table(file.path, name=file.name, limits=limits)


def problems_with_models(explorer: Explorer, names: Sequence[str]) -> list[KnownModels]:
    """Find the user's newest problems that have models of these names, or from such columns."""
    known: list[KnownModels] = []
    for problem in reversed(explorer.catalog.problems()):
        if problem.origin == "predictions" and len(known) < MOST_OFFERED:
            own = explorer.catalog.table(problem.id).models.query("origin == 'upload'")
            own = own[own["parent"] == ""]
            # A file's only model is stored under the file's name, if its column is just "score".
            columns = own["output"].map(lambda text: " ".join(json.loads(text).get("columns", ())))
            is_shared = own["name"].isin(names) | (columns.isin(names) & (len(own) == 1))
            if is_shared.any():
                ids = () if is_shared.all() else tuple(own.index[is_shared])
                known.append(KnownModels(problem, ids))
    return known


def _require_no_single_rows(result: ValidationResult) -> None:
    """Refuse periods so small that their measures would reveal the labels of single rows."""
    overall, *sizes = result.table["rows"][:: len(result.measures)]
    if sizes and (min(sizes) < STEP_ROWS or 0 < overall - sum(sizes) < STEP_ROWS):
        raise ForbiddenError(
            f"A view-only token needs {STEP_ROWS} rows or more per period. Choose longer periods."
        )
