"""Preview how a file would be read, and which problem it is for, before anything is stored."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from metricspace.errors import DataMissingError, InputError, MetricSpaceError
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.table import Table
from metricspace.inputs.ids import are_row_numbers, positions_in, read_ids
from metricspace.inputs.options import NO_OPTIONS, ReadingOptions
from metricspace.inputs.predictions import predictions_of
from metricspace.inputs.questions import NoLabelsError
from metricspace.inputs.roles.corrections import ColumnRole, describe_columns
from metricspace.inputs.roles.inference import infer_roles
from metricspace.inputs.roles.keys import find_keys
from metricspace.inputs.roles.reading import Reading
from metricspace.metrics.multiclass.hierarchy import count_levels
from metricspace.metrics.plausibility import score_notices
from metricspace.metrics.rows import Size, in_rows
from metricspace.metrics.scoring import score_models
from metricspace.problems.records import Problem
from metricspace.workspace.adding.columns import check_columns, holds_only_columns
from metricspace.workspace.adding.imports import PREVIEW_ROWS
from metricspace.workspace.adding.known_rows import known_rows
from metricspace.workspace.adding.uploads import check_upload, model_names
from metricspace.workspace.adding.versions import ModelVersions
from metricspace.workspace.explorer import Explorer


@dataclass(frozen=True)
class Preview:
    columns: list[ColumnRole]
    head: list[list[str]]
    classes: tuple[str, ...] = ()  # none without a label column
    positive: str = ""
    refusal: MetricSpaceError | None = None  # with one, there is nothing below
    scores: dict[str, float] = field(default_factory=dict)  # test AUC, or accuracy if multiclass
    multiclass: int = 0  # how many are scored, if none is the positive one
    levels: int = 0  # of their hierarchy, if any
    rows: dict[str, int] = field(default_factory=dict)  # by split
    positives: int = 0  # among the test rows
    notices: list[str] = field(default_factory=list)
    how_read: str = ""
    weighting: str = ""
    only_columns: tuple[str, ...] = ()  # those that a file without a model would add


@dataclass(frozen=True)
class Candidates:
    """The problems that a file may be for."""

    problems: list[Problem]
    is_certain: bool = False  # there is one, and more than its number of rows says so
    has_labels: bool = False


class _Fit(Enum):
    """How a file fits a problem, the best first."""

    CONFIRMED = auto()  # by its ids or its labels
    SAME_IDS = auto()  # though it has an error to correct
    SAME_SIZE = auto()
    REFUSED = auto()


_BY_EVIDENCE = (_Fit.CONFIRMED, _Fit.SAME_IDS)


def preview_predictions(
    explorer: Explorer,
    table: Table,
    problem: Problem | str,
    options: ReadingOptions,
    limits: Limits,
    hierarchy: Table | None = None,
) -> Preview:
    """Check and score the file. If it is refused, the preview has as much as was understood."""
    known = None
    with suppress(MetricSpaceError):  # such a refusal is given below
        known = None if isinstance(problem, str) else known_rows(explorer, problem)
    reading = infer_roles(table, options, known, limits)
    understood = _of_reading(reading)
    try:
        if isinstance(problem, Problem) and holds_only_columns(explorer, table, problem, options):
            only = check_columns(explorer, table, problem, options, limits)
            return replace(
                understood,
                notices=list(only.notices),
                how_read=only.how_read,
                only_columns=(*only.weights, *only.slices),
            )
        upload = check_upload(explorer, table, problem, options, limits, hierarchy, reading)
    except MetricSpaceError as refusal:
        return replace(understood, refusal=refusal)
    file, cases, scored = upload.file, upload.alignment.cases, replace(upload.problem, slices=())
    test_scores = in_rows(upload.alignment.scores, cases["test"])
    rows, rules = scored.rows_of(upload.alignment.rows, "test"), scored.rules
    metric = scored.task.standard[scored.task.main_metric]
    result = score_models(rows, test_scores, [metric], rules)
    scores = result.values[:, 0].tolist()
    versions = ModelVersions(explorer, None if upload.is_new else upload.problem)
    for name, own in zip(model_names(file, None), upload.alignment.scores, strict=True):
        versions.name_for(name, {split: in_rows(own, each) for split, each in cases.items()})
    warnings = score_notices(rows, test_scores, file.names, scores, rules, file.positive, result)
    return replace(
        understood,
        scores=dict(zip(file.names, scores, strict=True)),
        levels=count_levels(rules.hierarchy),
        rows={split: len(each) for split, each in cases.items()},
        positives=0 if file.classes else rows.positives,
        notices=[*upload.notices, *versions.notices, *warnings],
        how_read=upload.alignment.how_read,
        weighting=scored.weighting,
    )


def _of_reading(reading: Reading) -> Preview:
    is_multiclass = reading.is_multiclass and bool(reading.outputs) and not reading.error
    return Preview(
        describe_columns(reading),
        reading.table.head(PREVIEW_ROWS),
        reading.classes if reading.truth else (),
        reading.positive,
        multiclass=len(reading.classes) * is_multiclass,
    )


def likely_problems(
    explorer: Explorer, table: Table, chosen: str, limits: Limits
) -> Candidates | None:
    """Find the problems that the file may be for, or return None if it should be a new one.

    `chosen` is the id of the problem that the user came with, if any.
    """
    reading, count = infer_roles(table, NO_OPTIONS, limits=limits), len(table)
    lacks_labels = isinstance(reading.error, NoLabelsError)
    with suppress(InputError):
        count = len(predictions_of(reading, limits).rows)

    def is_of_that_size(problem: Problem) -> bool:
        test, validation = (
            problem.sizes.get(split, Size(0, 0)) for split in ("test", "validation")
        )
        # Rows of weight 0 are not in the sizes.
        is_larger = bool(problem.weight) and count > test.rows
        return is_larger or count in (test.rows, test.rows + validation.rows)

    problems = [each for each in explorer.catalog.problems() if each.origin != "table"]
    problems = [each for each in problems if each.id == chosen or is_of_that_size(each)]
    fits = {problem.id: _fit(explorer, table, problem, limits) for problem in problems}
    # A file that can stand alone joins a problem only on the evidence of its ids or labels.
    for fit in _Fit if lacks_labels else [_Fit.CONFIRMED]:
        likely = [problem for problem in problems if fits[problem.id] is fit]
        if named := [problem for problem in likely if problem.id == chosen]:
            return Candidates(named, is_certain=True)
        if likely:
            is_certain = len(likely) == 1 and fit in _BY_EVIDENCE
            return Candidates(likely, is_certain, has_labels=not lacks_labels)
    return Candidates([]) if lacks_labels else None


def _fit(explorer: Explorer, table: Table, problem: Problem, limits: Limits) -> _Fit | None:
    try:
        upload = check_upload(explorer, table, problem, NO_OPTIONS, limits)
    except DataMissingError:
        return None
    except MetricSpaceError:
        with suppress(MetricSpaceError):
            known = known_rows(explorer, problem)
            column = find_keys(table, NO_OPTIONS, known).id
            is_any_rows = known.is_uploaded and are_row_numbers(known.rows["id"])
            if column and not is_any_rows:
                is_known = positions_in(known.rows["id"], read_ids(table, column)) >= 0
                return _Fit.SAME_IDS if is_known.mean() > 0.9 else _Fit.REFUSED
        return _Fit.REFUSED
    return _Fit.CONFIRMED if upload.alignment.is_confirmed else _Fit.SAME_SIZE
