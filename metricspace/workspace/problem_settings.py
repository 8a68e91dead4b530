"""Change a problem's settings or add columns to it, and rescore its models atomically."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from metricspace.errors import InputError, UnavailableError
from metricspace.inputs.hierarchy_file import hierarchy_from
from metricspace.inputs.options import ReadingOptions
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import SLICE_PREFIX
from metricspace.problems.records import SPARE_PREFIX, Problem
from metricspace.tasks.task import require_no_threshold
from metricspace.wording import listed, quoted
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.jobs import Report, start_job
from metricspace.workspace.rescoring import rescore, with_threshold

SETTINGS = ("threshold", "top", "weight", "prevalence")

# Any of SETTINGS, and "hierarchy", which is anything that `hierarchy_from` reads.
# None is the default: no weights, no prevalence, the usual threshold.
Settings = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class NewColumns:
    """Columns with a value for each of a problem's rows, in their order, by the user's names."""

    slices: Mapping[str, pd.Series] = field(default_factory=dict)
    weights: Mapping[str, pd.Series] = field(default_factory=dict)  # at most one, to be used
    notices: Sequence[str] = ()
    how_read: str = ""


NO_COLUMNS = NewColumns()


def checked_settings(given: Mapping[str, object]) -> dict[str, Any]:
    """Parse and validate settings, as the reading options of the same names are."""
    known = (*SETTINGS, "hierarchy")
    if unknown := [name for name in given if name not in known]:
        raise InputError(f"{quoted(unknown[0])} is not a setting. They are {listed(known)}.")
    tree = {name: each for name, each in given.items() if name == "hierarchy"}
    if not _is_tree(tree.get("hierarchy")):
        raise InputError('A hierarchy gives each class its parent, as in {"cat": "animal"}.')
    given = {name: each for name, each in given.items() if name not in tree}
    options = ReadingOptions(**{name: each for name, each in given.items() if each != ""})
    _ = options.rules  # refuses what is out of range
    return {name: getattr(options, name) for name in given} | tree


def _is_tree(given: object) -> bool:
    """Whether it is None, or names or lists of names in a dict or a list. Never a file's path."""
    if not isinstance(given, dict | list):
        return given is None
    parts = given.values() if isinstance(given, dict) else given
    nodes = (node for part in parts for node in (part if isinstance(part, list) else [part]))
    return not any(isinstance(node, dict | list) for node in nodes)


def why_fixed(problem: Problem) -> str:
    """Say why a problem's settings cannot be changed, or nothing if they can."""
    name = quoted(problem.name)
    if problem.origin == "table":
        return f"{name} is a table of scores, with no predictions to rescore."
    if not problem.is_study:
        return ""
    cause = (
        "keeps the predictions of only a few of its models, so the rest cannot be rescored"
        if problem.origin == "bundled"
        else "was tuned and calibrated under its settings, which new scores would not undo"
    )
    return (
        f"The study {name} {cause}. Its features are its slices. For other settings, download "
        "a model's predictions and add them as a new problem."
    )


def weight_choices(explorer: Explorer, problem: Problem) -> list[str]:
    """Name the stored columns that can be the weights."""
    return [] if why_fixed(problem) else list(_weights(problem, explorer.rows(problem.id)))


def start_change(
    explorer: Explorer, problem: Problem, settings: Settings, columns: NewColumns = NO_COLUMNS
) -> str:
    """Change settings in the background, and give the job's id. Bad ones are refused at once."""
    explorer.catalog.require_writable()
    _revised(explorer, problem, settings, columns)

    def work(report: Report) -> dict[str, Any]:
        notices = change_settings(explorer, problem, settings, columns, report)
        return {"problem": problem.id, "notices": notices}

    return start_job(explorer, "settings", work)


def change_settings(
    explorer: Explorer,
    problem: Problem,
    settings: Settings,
    columns: NewColumns = NO_COLUMNS,
    report: Report = lambda fraction, text: None,
) -> list[str]:
    """Store these settings and columns with the scores that follow, and say what was done."""
    explorer.catalog.require_writable()
    # Files stay for as long as a snapshot needs them, even if the bin is emptied meanwhile.
    with explorer.catalog.snapshot():
        return _change_settings(explorer, problem, settings, columns, report)


def _change_settings(
    explorer: Explorer, problem: Problem, settings: Settings, columns: NewColumns, report: Report
) -> list[str]:
    revised, before, rows = _revised(explorer, problem, settings, columns)
    new_rows = None if rows.equals(before) else rows
    notices = list(columns.notices)
    if kept := [name for name in columns.slices if _differs(before, rows, SLICE_PREFIX + name)]:
        notices.append(f"Kept {listed(kept)} to slice by, on the Errors page.")
    reweighted = revised.prevalence != problem.prevalence or _differs(before, rows, "weight")
    if reweighted or revised.rules != problem.rules:
        return notices + rescore(explorer, revised, rows, new_rows, reweighted, report)
    if new_rows is not None or revised != problem:
        explorer.catalog.revise_problem(revised, new_rows, None)
    return notices


def _revised(
    explorer: Explorer, problem: Problem, settings: Settings, columns: NewColumns
) -> tuple[Problem, pd.DataFrame, pd.DataFrame]:
    """Give the problem as it would be, and its rows before and after."""
    if reason := why_fixed(problem):
        raise UnavailableError(reason)
    before = explorer.rows_as_of(problem)
    rows = before.assign(**{SLICE_PREFIX + name: each for name, each in columns.slices.items()})
    problem = replace(problem, slices=tuple(dict.fromkeys([*problem.slices, *columns.slices])))
    if columns.weights or "weight" in settings:
        name = next(iter(columns.weights), settings.get("weight") or "")
        problem, rows = _with_weight(problem, rows, name, columns.weights)
    if "top" in settings:
        problem = replace(problem, rules=replace(problem.rules, top=settings["top"] or Rules.top))
    if "hierarchy" in settings:
        hierarchy = hierarchy_from(settings["hierarchy"], problem.classes)
        problem = replace(problem, rules=replace(problem.rules, hierarchy=hierarchy))
    require_no_threshold(
        problem.classes, Rules(settings.get("threshold")), settings.get("prevalence")
    )
    if settings.get("threshold", problem.rules.threshold) != problem.rules.threshold:
        problem = with_threshold(explorer, problem, settings["threshold"])
    problem = replace(problem, prevalence=settings.get("prevalence", problem.prevalence))
    return problem.sized(rows), before, rows


def _with_weight(
    problem: Problem, rows: pd.DataFrame, name: str, sent: Mapping[str, pd.Series]
) -> tuple[Problem, pd.DataFrame]:
    """Use this column, or none, as the weights. The previous weights are kept as a spare."""
    known = {**_weights(problem, rows), **sent}
    if name and name not in known:
        stored = f"Choose from {listed(known)}. " if known else ""
        raise InputError(
            f"{quoted(problem.name)} has no stored column {quoted(name)} that can be weights, "
            f"which are finite numbers of 0 or more. {stored}To add one, send a file that has it "
            "and the rows' ids."
        )
    if name != problem.weight:
        spare = dict.fromkeys(filter(None, [*problem.spare_weights, problem.weight]))
        rows = rows.rename(columns={"weight": SPARE_PREFIX + problem.weight})
        rows = rows.drop(columns=SPARE_PREFIX + name, errors="ignore")
        problem = replace(problem, spare_weights=tuple(each for each in spare if each != name))
    if name:
        rows = rows.assign(weight=known[name].to_numpy(np.float64))
    return replace(problem, weight=name), rows


def _weights(problem: Problem, rows: pd.DataFrame) -> dict[str, pd.Series]:
    """Give the stored columns that can be weights, by name."""
    numeric = rows.select_dtypes("number")
    stored = {name: SLICE_PREFIX + name for name in problem.slices}
    stored |= {name: SPARE_PREFIX + name for name in problem.spare_weights}
    stored |= {problem.weight: "weight"} if problem.weight else {}
    columns = {name: numeric[key].astype(float) for name, key in stored.items() if key in numeric}
    return {name: each for name, each in columns.items() if each.between(0, np.inf, "left").all()}


def _differs(before: pd.DataFrame, after: pd.DataFrame, column: str) -> bool:
    return not before.filter([column]).equals(after.filter([column]))
