"""Add a file of predictions: the one way in for the page, the command line and the API."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from metricspace.analyses.from_files import problem_from_file
from metricspace.errors import ConflictError, NotFoundError
from metricspace.inputs.alignment import Alignment, align, as_new_problem
from metricspace.inputs.formats.limits import DEFAULT_LIMITS, Limits
from metricspace.inputs.formats.table import Table
from metricspace.inputs.hierarchy_file import hierarchy_from, load_hierarchy
from metricspace.inputs.options import NO_OPTIONS, ReadingOptions
from metricspace.inputs.predictions import Predictions, load_with_labels, predictions_of
from metricspace.inputs.questions import with_workable_advice
from metricspace.inputs.roles.inference import infer_roles
from metricspace.inputs.roles.reading import Reading
from metricspace.metrics.plausibility import score_notices
from metricspace.metrics.rows import in_rows
from metricspace.problems.records import NewModel, Problem, problem_of
from metricspace.tasks.task import require_no_threshold
from metricspace.wording import quoted
from metricspace.workspace.adding.columns import check_columns, columns_of, holds_only_columns
from metricspace.workspace.adding.known_rows import known_rows
from metricspace.workspace.adding.versions import ModelVersions
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.jobs import Report
from metricspace.workspace.new_models import scored_model
from metricspace.workspace.problem_settings import (
    NO_COLUMNS,
    NewColumns,
    change_settings,
    why_fixed,
)
from metricspace.workspace.storage.catalog import ProblemExistsError, SettingsChangedError
from metricspace.workspace.storage.names import checked_name, checked_note

_ATTEMPTS = 4


@dataclass(frozen=True)
class Added:
    problem: str
    models: list[str]
    notices: list[str]
    how_read: str


@dataclass(frozen=True, eq=False)
class CheckedUpload:
    """Predictions that fit their problem, and only need scoring and storing."""

    problem: Problem
    is_new: bool
    file: Predictions
    alignment: Alignment
    notices: list[str]
    columns: NewColumns = NO_COLUMNS  # that it brings to a problem that exists


def add_predictions(
    explorer: Explorer,
    path: Path,
    problem: str,
    options: ReadingOptions = NO_OPTIONS,
    *,
    create: bool | None = None,
    filename: str | None = None,
    labels_path: Path | None = None,
    labels_filename: str | None = None,
    hierarchy_path: Path | None = None,
    hierarchy_filename: str | None = None,
    name: str | None = None,
    learner: str | None = None,
    note: str = "",
    limits: Limits = DEFAULT_LIMITS,
    report: Report | None = None,
) -> Added:
    """Add every model in the file to `problem`, an id or a name. A new name makes a problem.

    A file that holds only ids and named columns adds those, and no model. For `create`, see
    `find_target`.
    """
    explorer.catalog.require_writable()
    report = report or (lambda fraction, text: None)
    name = checked_name(name) if name else None
    described = {"note": checked_note(note)}
    if learner:
        described["learner"] = checked_name(learner, "learner")

    def attempt() -> Added:
        report(0.0, "Reading the file")
        table, file_options = load_with_labels(
            path,
            options,
            filename=filename,
            labels_path=labels_path,
            labels_filename=labels_filename,
            limits=limits,
        )
        hierarchy = load_hierarchy(hierarchy_path, hierarchy_filename, limits)
        report(0.15, "Checking the rows")
        target = find_target(explorer, problem, create) or checked_name(problem)
        if isinstance(target, Problem) and holds_only_columns(
            explorer, table, target, file_options
        ):
            _require_same_settings(target, file_options, hierarchy)
            only = check_columns(explorer, table, target, file_options, limits)
            notices = change_settings(explorer, target, {}, only, report)
            return Added(target.id, [], notices, only.how_read)
        upload = check_upload(explorer, table, target, file_options, limits, hierarchy)
        # A large file's text need not be held, even by Arrow's pool, while its models are scored.
        del table
        pa.default_memory_pool().release_unused()
        if not upload.is_new:
            upload = _with_columns(
                explorer, upload, lambda part, text: report(0.15 + part / 7, text)
            )
        return _store(explorer, upload, model_names(upload.file, name), described, report)

    for _ in range(_ATTEMPTS - 1):
        # Another worker may just have made the problem, or changed its settings.
        with suppress(ProblemExistsError, SettingsChangedError):
            return attempt()
    return attempt()


def find_problem(explorer: Explorer, problem: str) -> Problem | None:
    try:
        return explorer.catalog.problem(checked_name(problem, "problem's name"))
    except NotFoundError:
        return None


def find_target(explorer: Explorer, problem: str, create: bool | None) -> Problem | None:
    """Find the problem to add to, or None if a new one is to be made.

    With `create=False` it must exist, and with `create=True` `problem` is a name, never an id.
    """
    if create:
        return explorer.catalog.problem_named(problem)
    target = find_problem(explorer, problem)
    if target is None and create is False:
        raise NotFoundError(
            f"The problem {quoted(problem)} has been deleted, so nothing was added. "
            "Restore it from the bin, or add the file to a new problem."
        )
    return target


def check_upload(
    explorer: Explorer,
    table: Table,
    problem: Problem | str,
    options: ReadingOptions,
    limits: Limits,
    hierarchy: Table | None = None,
    reading: Reading | None = None,
) -> CheckedUpload:
    """Read and match a table to `problem`, or to a new one of that name. `reading` is reused."""
    known = None
    if isinstance(problem, Problem):
        _require_same_settings(problem, options, hierarchy)
        known = known_rows(explorer, problem)

    def read(tried: ReadingOptions) -> tuple[Predictions, Alignment]:
        own = reading if reading and tried is options else infer_roles(table, tried, known, limits)
        file = predictions_of(own, limits)
        return file, align(file, known) if known else as_new_problem(file)

    file, alignment = with_workable_advice(read, options)
    if isinstance(problem, str):
        new = replace(
            problem_from_file(problem, file, alignment, options, hierarchy),
            description=f"Predictions first added from {file.origin.source}.",
        )
        return CheckedUpload(new, True, file, alignment, [*file.notices, *alignment.notices])

    if file.roles.weight and not problem.weight:
        raise _other_setting(problem, "no weights", quoted(file.roles.weight))
    columns = columns_of(file, alignment, problem, with_weights=False)
    notices = [*file.notices, *problem.warnings, *alignment.notices]
    notices += [
        f"The file's {role}s were not used, because the problem has none."
        for role in ("fold", "group")
        if role in file.rows and role not in alignment.rows
    ]
    return CheckedUpload(problem, False, file, alignment, notices, columns)


def model_names(file: Predictions, name: str | None) -> list[str]:
    if len(file.names) > 1:
        return [f"{name}: {each}" if name else each for each in file.names]
    return [name or (file_stem(file.origin.source) if file.is_nameless else file.names[0])]


def file_stem(filename: str) -> str:
    ending = (
        r"(\.(csv|tsv|txt|dat|parquet|pq|xls[xmb]?|ods|jsonl?|ndjson|np[yz]))?(\.(gz|bz2|xz|zip))?$"
    )
    return re.sub(ending, "", filename, count=1, flags=re.IGNORECASE).strip() or "Predictions"


def _require_same_settings(
    problem: Problem, options: ReadingOptions, hierarchy: Table | None
) -> None:
    """Refuse options that differ from the settings that the problem's models are scored with."""
    require_no_threshold(problem.classes, options.rules, options.prevalence)
    if hierarchy and hierarchy_from(hierarchy, problem.classes) != problem.rules.hierarchy:
        present = "another hierarchy" if problem.rules.hierarchy else "no hierarchy"
        raise _other_setting(problem, present, f"the one in {hierarchy.source}")
    for what, given, kept in (
        ("threshold", options.threshold, problem.rules.cut),
        ("top fraction", options.top, problem.rules.top),
        ("prevalence", options.prevalence, problem.prevalence),
    ):
        if given is not None and given != kept:
            present = "no prevalence" if kept is None else f"the {what} {kept:g}"
            raise _other_setting(problem, present, f"{given:g}")
    if options.slice and problem.is_study:
        raise ConflictError(f"{quoted(problem.name)} is a study, whose features are its slices.")


def _other_setting(problem: Problem, present: str, wanted: str) -> ConflictError:
    way = "" if why_fixed(problem) else "change its settings, or "
    return ConflictError(
        f"Every model of {quoted(problem.name)} is scored with {present}. To use {wanted}, "
        f"{way}add the file as a new problem, under another name."
    )


def _with_columns(explorer: Explorer, upload: CheckedUpload, report: Report) -> CheckedUpload:
    """Give the problem the file's slice columns."""
    problem, columns = upload.problem, upload.columns
    if not (columns.slices or columns.weights):
        return upload
    notices = change_settings(explorer, problem, {}, columns, report)
    problem = explorer.catalog.problem(problem.id)
    alignment = replace(upload.alignment, rows=explorer.rows_as_of(problem))
    return replace(upload, problem=problem, alignment=alignment, notices=upload.notices + notices)


def _store(
    explorer: Explorer,
    upload: CheckedUpload,
    names: list[str],
    described: dict[str, str],
    report: Report,
) -> Added:
    problem, alignment = upload.problem, upload.alignment
    bare = replace(problem, slices=())  # scoring needs no slices
    rows = {split: bare.rows_of(alignment.rows, split) for split in alignment.cases}
    models: list[NewModel] = []
    notices, versions = (
        list(upload.notices),
        ModelVersions(explorer, None if upload.is_new else problem),
    )
    for number, (model, scores) in enumerate(
        zip(upload.file.models, alignment.scores, strict=True)
    ):
        report(0.3 + 0.5 * number / len(names), f"Scoring model {number + 1:,} of {len(names):,}")
        predictions = {split: in_rows(scores, cases) for split, cases in alignment.cases.items()}
        name = versions.name_for(names[number], predictions)
        fields = {**model.details, **described, "output": model.conversion.to_dict()}
        models.append(scored_model(name, "upload", predictions, rows, problem.rules, **fields))
    names, notices = [model.name for model in models], notices + versions.notices

    report(0.8, "Storing")
    if upload.is_new:
        notices += explorer.catalog.bin_notices(problem.name)
        ids = explorer.catalog.add_models(problem, models, rows=alignment.rows)
    else:
        ids = explorer.catalog.add_models(
            problem.id, models, settings_version=problem.settings_version
        )
    aucs = [model.scores["test"]["AUC"] for model in models]
    tested = (in_rows(scores, alignment.cases["test"]) for scores in alignment.scores)
    notices += score_notices(rows["test"], tested, names, aucs, problem.rules, upload.file.positive)
    return Added(problem_of(ids[0]), ids, notices, alignment.how_read)
