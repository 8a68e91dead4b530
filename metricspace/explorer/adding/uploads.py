"""Add a file of predictions: the one way in for the page, the command line and the API."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from metricspace.analyses.model_map import FEWEST_FOR_OWN_MAP, is_lone
from metricspace.catalog.catalog import ProblemExistsError
from metricspace.catalog.names import checked_name, checked_note
from metricspace.catalog.records import NewModel, Problem, problem_of
from metricspace.errors import ConflictError, InputError, NotFoundError
from metricspace.explorer.explorer import Explorer
from metricspace.explorer.jobs import Report
from metricspace.explorer.new_models import scored_model
from metricspace.metrics.plausibility import score_notices
from metricspace.metrics.rows import Size
from metricspace.metrics.scoring import interpret
from metricspace.readers.alignment import Alignment, align, as_new_problem
from metricspace.readers.known_rows import KnownRows
from metricspace.readers.limits import DEFAULT_LIMITS, Limits
from metricspace.readers.options import NO_OPTIONS, ReadingOptions
from metricspace.readers.predictions import PredictionFile, load_with_labels, read_predictions
from metricspace.readers.questions import OtherProblemError, Question
from metricspace.readers.table import Table
from metricspace.wording import quoted

_ROW_COLUMNS = ("id", "split", "label", "fold", "group")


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
    file: PredictionFile
    alignment: Alignment
    notices: list[str]


def add_predictions(
    explorer: Explorer,
    path: Path,
    problem: str,
    options: ReadingOptions = NO_OPTIONS,
    *,
    filename: str | None = None,
    labels_path: Path | None = None,
    labels_filename: str | None = None,
    name: str | None = None,
    learner: str | None = None,
    note: str = "",
    limits: Limits = DEFAULT_LIMITS,
    report: Report | None = None,
) -> Added:
    """Add every model in the file to `problem`, an id or a name. A new name makes a problem."""
    explorer.catalog.require_writable()
    report = report or (lambda fraction, text: None)
    name = checked_name(name) if name else None
    described = {"note": checked_note(note)}
    if learner:
        described["learner"] = checked_name(learner, "learner")

    def attempt() -> Added:
        report(0.0, "Reading the file")
        table, told = load_with_labels(
            path,
            options,
            filename=filename,
            labels_path=labels_path,
            labels_filename=labels_filename,
            limits=limits,
        )
        report(0.15, "Checking the rows")
        target = find_problem(explorer, problem) or checked_name(problem)
        upload = check_upload(explorer, table, target, told, limits)
        # A large file's text need not be held, even by Arrow's pool, while its models are scored.
        del table
        pa.default_memory_pool().release_unused()
        return _store(explorer, upload, model_names(upload.file, name), described, report)

    try:
        return attempt()
    except ProblemExistsError:
        return attempt()  # another worker has just made the problem, so join it


def find_problem(explorer: Explorer, problem: str) -> Problem | None:
    try:
        return explorer.catalog.problem(checked_name(problem, "problem's name"))
    except NotFoundError:
        return None


def known_rows(explorer: Explorer, problem: Problem) -> KnownRows:
    if problem.origin == "table":
        raise OtherProblemError(
            f"{quoted(problem.name)} is a table of scores, with no rows to match predictions to."
        )
    rows = explorer.rows(problem.id)
    is_uploaded = problem.origin == "predictions"
    return KnownRows(
        quoted(problem.name),
        rows[[column for column in _ROW_COLUMNS if column in rows]],
        # A study's rows are handed out with the labels 0 and 1.
        problem.positive if is_uploaded else "1",
        tuple(column for column in rows if column not in _ROW_COLUMNS),
        is_uploaded,
    )


def check_upload(
    explorer: Explorer,
    table: Table,
    problem: Problem | str,
    options: ReadingOptions,
    limits: Limits,
) -> CheckedUpload:
    """`problem` is one to join, or the name of a new one."""
    rules = options.rules
    if isinstance(problem, str):
        file = read_predictions(table, options, limits=limits)
        alignment = as_new_problem(file)
        labels = {split: alignment.labels(split) for split in alignment.cases}
        if rules.threshold is not None and not any(
            interpret(_in_order(scores, alignment.cases["test"]), rules).is_probability
            for scores in file.scores
        ):
            rules = replace(rules, threshold_is_raw=True)
        new = Problem(
            "",
            problem,
            "predictions",
            f"Predictions first added from {file.origin.source}.",
            file.layout.target.name,
            rules,
            {split: Size(len(each), int(each.sum())) for split, each in labels.items()},
            tuple(file.warnings),
        )
        notices = [*file.notices, *file.warnings, *alignment.notices]
        return CheckedUpload(new, True, file, alignment, notices)

    _require_same_rules(problem, options)
    known = known_rows(explorer, problem)
    file, alignment = _read_for(known, table, options, limits)
    notices = [*file.notices, *(file.warnings or problem.warnings), *alignment.notices]
    notices += [
        f"The file's {role}s were not used: the problem was made without any."
        for role in ("fold", "group")
        if role in file.rows and role not in known.rows
    ]
    return CheckedUpload(problem, False, file, alignment, notices)


def _read_for(
    known: KnownRows, table: Table, options: ReadingOptions, limits: Limits
) -> tuple[PredictionFile, Alignment]:
    """Read and align a file. Advice to drop or to group rows is given only if it would work."""

    def read(options: ReadingOptions) -> tuple[PredictionFile, Alignment]:
        file = read_predictions(table, options, known, limits)
        return file, align(file, known, options.drop_missing)

    try:
        return read(options)
    except Question as asked:
        if not asked.cause:
            raise
        answer: dict[str, Any] = {asked.option: asked.choices[0] if asked.choices else True}
        try:
            read(replace(options, **answer))
        except InputError:
            needs = f"{known.name} needs exactly one score for each of its rows: correct the file."
            raise InputError(f"{asked.cause} {needs}") from None
        raise


def model_names(file: PredictionFile, name: str | None) -> list[str]:
    if len(file.names) > 1:
        return [f"{name}: {each}" if name else each for each in file.names]
    return [name or (file_stem(file.origin.source) if file.is_nameless else file.names[0])]


def file_stem(filename: str) -> str:
    ending = r"(\.(csv|tsv|txt|dat|parquet|pq|xlsx|jsonl?|ndjson))?(\.gz|\.zip)?$"
    return re.sub(ending, "", filename, count=1, flags=re.IGNORECASE).strip() or "Predictions"


def _require_same_rules(problem: Problem, options: ReadingOptions) -> None:
    for what, told, kept in (
        ("threshold", options.threshold, problem.rules.cut),
        ("top fraction", options.top, problem.rules.top),
    ):
        if told is not None and told != kept:
            raise ConflictError(
                f"Every model of {quoted(problem.name)} is scored with the {what} {kept:g}. "
                f"To use {told:g}, add the file as a new problem, under another name."
            )


def _store(
    explorer: Explorer,
    upload: CheckedUpload,
    names: list[str],
    described: dict[str, str],
    report: Report,
) -> Added:
    problem, alignment = upload.problem, upload.alignment
    rows = {split: problem.rows_of(alignment.rows, split) for split in alignment.cases}
    models: list[NewModel] = []
    for number, (name, scores) in enumerate(zip(names, upload.file.scores, strict=True)):
        report(0.3 + 0.5 * number / len(names), f"Scoring model {number + 1:,} of {len(names):,}")
        predictions = {split: _in_order(scores, cases) for split, cases in alignment.cases.items()}
        models.append(scored_model(name, "upload", predictions, rows, problem.rules, **described))

    report(0.8, "Storing")
    if upload.is_new:
        ids = explorer.catalog.add_models(problem, models, rows=alignment.rows)
    else:
        ids = explorer.catalog.add_models(problem.id, models, warnings=upload.file.warnings, settings_version=problem.settings_version)
    aucs = [model.scores["test"]["AUC"] for model in models]
    tested = (_in_order(scores, alignment.cases["test"]) for scores in upload.file.scores)
    notices = upload.notices + score_notices(
        rows["test"], tested, names, aucs, problem.rules, upload.file.layout.target.name
    )
    stored = explorer.catalog.problem(problem_of(ids[0]))
    if is_lone(stored):
        notices.append(
            f"With fewer than {FEWEST_FOR_OWN_MAP} models, this problem's are placed among the "
            "bundled ones on the skill scaling, where position also reflects how hard it is."
        )
    return Added(stored.id, ids, notices, alignment.how_read)


def _in_order(scores: np.ndarray, cases: np.ndarray) -> np.ndarray:
    """No copy where the file is in the problem's order already, as most are."""
    return scores if np.array_equal(cases, np.arange(len(scores))) else scores[cases]
