"""How a file would be understood, and where it seems to belong, before anything is stored."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from metricspace.errors import DataMissingError, InputError, MetricSpaceError
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.table import Table
from metricspace.inputs.ids import positions_in, read_ids
from metricspace.inputs.options import NO_OPTIONS, ReadingOptions
from metricspace.inputs.predictions import read_predictions
from metricspace.inputs.questions import NoLabelsError, Question
from metricspace.inputs.roles.corrections import ColumnRole, describe_columns
from metricspace.inputs.roles.evidence import Evidence
from metricspace.inputs.roles.labels import read_classes
from metricspace.inputs.roles.layout import Layout, find_layout, find_target
from metricspace.inputs.roles.model_columns import find_model_columns
from metricspace.inputs.roles.multiclass.layout import ClassLayout
from metricspace.inputs.roles.roles import find_roles, with_label
from metricspace.inputs.roles.stacking import with_stacks
from metricspace.metrics.multiclass.hierarchy import count_levels
from metricspace.metrics.plausibility import score_notices
from metricspace.metrics.rows import Size, in_rows
from metricspace.metrics.scoring import require_reachable, score_models
from metricspace.problems.records import Problem
from metricspace.workspace.adding.columns import check_columns, holds_only_columns
from metricspace.workspace.adding.imports import PREVIEW_ROWS
from metricspace.workspace.adding.known_rows import known_rows
from metricspace.workspace.adding.uploads import check_upload
from metricspace.workspace.explorer import Explorer


@dataclass(frozen=True)
class Preview:
    columns: list[ColumnRole]
    head: list[list[str]]
    classes: tuple[str, ...] = ()  # none without a label column
    positive: str = ""
    refusal: MetricSpaceError | None = None  # with one, there is nothing below
    scores: dict[str, float] = field(default_factory=dict)  # test AUC, or for many classes ACC
    many_classes: int = 0  # how many are scored, if none is the positive one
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


class _Fit(Enum):
    """How a file fits a problem, the best first."""

    CONFIRMED = auto()  # by its ids or its labels
    SAME_IDS = auto()  # though it has a fault to mend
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
    try:
        if isinstance(problem, Problem) and holds_only_columns(explorer, table, problem, options):
            only = check_columns(explorer, table, problem, options, limits)
            return replace(
                _as_far_as_understood(explorer, table, problem, options),
                notices=list(only.notices),
                how_read=only.how_read,
                only_columns=(*only.weights, *only.slices),
            )
        upload = check_upload(explorer, table, problem, options, limits, hierarchy)
        if upload.is_new:
            require_reachable(options.threshold, upload.file.scores)
        scored, frame = replace(upload.problem, slices=()), upload.alignment.rows
        for name, weights in upload.columns.weights.items():
            frame = frame.assign(weight=weights)
            scored = replace(scored, weight=name).sized(frame)
    except MetricSpaceError as refusal:
        so_far = _as_far_as_understood(explorer, table, problem, options)
        in_doubt: tuple[str, ...] = ()
        if isinstance(refusal, Question) and refusal.option == "label":
            in_doubt = refusal.choices
        columns = [
            ColumnRole(c.name, "unknown") if c.name in in_doubt else c for c in so_far.columns
        ]
        return replace(so_far, columns=columns, refusal=refusal)
    file, cases = upload.file, upload.alignment.cases
    layout, test_scores = file.layout, in_rows(file.scores, cases["test"])
    rows, rules = scored.rows_of(frame, "test"), scored.rules
    metric = scored.task.standard["ACC" if file.classes else "AUC"]  # calls alone have no AUC
    found = score_models(rows, test_scores, [metric], rules)
    scores = found.values[:, 0].tolist()
    return Preview(
        describe_columns(table, layout.roles, layout.models),
        table.head(PREVIEW_ROWS),
        _class_choices(layout),
        file.positive,
        scores=dict(zip(file.names, scores, strict=True)),
        many_classes=len(file.classes),
        levels=count_levels(rules.hierarchy),
        rows={split: len(each) for split, each in cases.items()},
        positives=0 if file.classes else rows.positives,
        notices=upload.notices
        + score_notices(rows, test_scores, file.names, scores, rules, file.positive, found),
        how_read=upload.alignment.how_read,
        weighting=scored.weighting,
    )


def _class_choices(layout: Layout | ClassLayout) -> tuple[str, ...]:
    if layout.targets is None:
        return ()
    return layout.classes if isinstance(layout, ClassLayout) else layout.target.classes.names


def likely_problems(
    explorer: Explorer, table: Table, chosen: str, limits: Limits
) -> Candidates | None:
    """The problems that the file may be for, or None if it is best made a new one.

    `chosen` is the id of the problem that the user came with, if any.
    """
    count, lacks_labels = len(table), False
    try:
        count = len(read_predictions(table, NO_OPTIONS, limits=limits).rows)
    except InputError as refusal:
        lacks_labels = isinstance(refusal, NoLabelsError)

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
            return Candidates(likely, is_certain=len(likely) == 1 and fit in _BY_EVIDENCE)
    return Candidates([]) if lacks_labels else None


def _fit(explorer: Explorer, table: Table, problem: Problem, limits: Limits) -> _Fit | None:
    try:
        upload = check_upload(explorer, table, problem, NO_OPTIONS, limits)
    except DataMissingError:
        return None
    except MetricSpaceError:
        with suppress(MetricSpaceError):
            known = known_rows(explorer, problem)
            column = find_roles(table, NO_OPTIONS, known).id
            if (
                column
                and (positions_in(known.rows["id"], read_ids(table, column)) >= 0).mean() > 0.9
            ):
                return _Fit.SAME_IDS
        return _Fit.REFUSED
    return _Fit.CONFIRMED if upload.alignment.is_confirmed else _Fit.SAME_SIZE


def _as_far_as_understood(
    explorer: Explorer, table: Table, problem: Problem | str, options: ReadingOptions
) -> Preview:
    known = roles = models = None
    classes: tuple[str, ...] = ()
    positive = ""
    with suppress(MetricSpaceError):
        known = None if isinstance(problem, str) else known_rows(explorer, problem)
    with suppress(InputError):
        if isinstance(layout := find_layout(table, options, known), ClassLayout):
            columns = describe_columns(table, layout.roles, layout.models)
            head, count = table.head(PREVIEW_ROWS), len(layout.classes)
            return Preview(columns, head, _class_choices(layout), many_classes=count)
    with suppress(InputError):
        roles = find_roles(table, options, known)
        roles = with_label(table, roles, options, known)
        evidence = Evidence(table, read_classes(table, roles.label) if roles.label else None)
        classes = evidence.truth.names if evidence.truth else ()
        roles, _ = with_stacks(evidence, roles, options)
        try:
            roles, _, target = find_target(evidence, roles, options, known)
            positive = target.name
        except Question:  # the scores can be found before the positive class is
            any_class = replace(options, positive=classes[0])
            roles, _, target = find_target(evidence, roles, any_class, known)
        models = find_model_columns(evidence, roles, options, target)
    columns = describe_columns(table, roles, models)
    return Preview(columns, table.head(PREVIEW_ROWS), classes, positive)
