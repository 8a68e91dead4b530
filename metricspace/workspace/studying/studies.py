"""Run the study here, on bundled problems or on a user's table. This imports scikit-learn."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from metricspace.disk import make_folder, storage_errors, try_lock
from metricspace.errors import BusyError, ConflictError
from metricspace.inputs.formats.loading import load_table
from metricspace.inputs.hierarchy_file import read_hierarchy
from metricspace.metrics.ranking import Rules
from metricspace.problems.records import Problem
from metricspace.study.datasets import find_dataset, problem_rows
from metricspace.study.learners.learner import StudySize
from metricspace.study.own_table import TableOptions, prepare_table
from metricspace.study.runner import for_shipping, run_folder, run_study
from metricspace.study.workers import Workers
from metricspace.study.writer import Study, require_replaceable, write_study
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.jobs import Report
from metricspace.workspace.storage.names import checked_name


@dataclass(frozen=True)
class Subject:
    """A problem that is ready to be studied."""

    problem: Problem
    rows: pd.DataFrame


@dataclass(frozen=True)
class Finished:
    problem: Problem
    failures: Sequence[str] = ()
    resumed: int = 0  # tasks that an earlier, stopped run had finished
    was_there: bool = False  # the workspace had this run already


def bundled_subject(explorer: Explorer, problem_id: str) -> Subject:
    problem = find_dataset(problem_id).problem()
    return Subject(problem, problem_rows(problem_id, explorer.catalog.downloads))


def table_subject(
    explorer: Explorer,
    path: Path,
    name: str,
    options: TableOptions,
    hierarchy: Path | None = None,
) -> Subject:
    name = checked_name(name, "problem's name")
    if explorer.catalog.problem_named(name):
        raise ConflictError(f'There is already a problem "{name}". Choose another name.')
    table = prepare_table(load_table(path), options)
    tree = read_hierarchy(load_table(hierarchy), table.classes) if hierarchy else ()
    problem = Problem(
        id=explorer.catalog.free_problem_id(name),
        name=name,
        origin="study",
        description=f"Predict {options.target} from the other columns of {path.name}.",
        positive=table.positive,
        rules=Rules(hierarchy=tree),
        warnings=table.warnings,
        classes=table.classes,
    )
    return Subject(problem, table.rows)


def run_studies(
    explorer: Explorer,
    subjects: Sequence[Subject],
    size: StudySize,
    workers: Workers,
    report: Report,
    output: Path | None = None,
) -> Iterator[Finished]:
    """Add each study to the workspace as a new problem, or write it as a folder under `output`.

    The checkpoints stay until the last study is finished, so the same call after a kill repeats
    no training.
    """
    catalog = explorer.catalog
    catalog.require_writable()
    if output:
        for subject in subjects:
            require_replaceable(output / subject.problem.id)
    folders = [run_folder(catalog.runs, each.rows, each.problem.rules) for each in subjects]
    for position, (subject, folder) in enumerate(zip(subjects, folders, strict=True)):
        problem = subject.problem if output else _as_local(explorer, subject.problem, size)
        if not output and (existing := catalog.problem_named(problem.name)):
            yield Finished(existing, was_there=True)
            continue
        with storage_errors(catalog.workspace, "written"):
            make_folder(catalog.workspace)
            lock = try_lock(make_folder(folder) / "running.lock")
            if lock is None:
                raise BusyError(f'Another process is studying the rows of "{problem.name}".')
            try:
                progress = _part_of(report, position, len(subjects), problem.name)
                study = run_study(problem, subject.rows, size, workers, folder, progress)
            finally:
                lock.release()
        _deliver(explorer, study, folder, output)
        yield Finished(study.problem, study.run["failures"], study.run["resumed"])
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def _part_of(report: Report, position: int, parts: int, name: str) -> Report:
    """Report one study's progress as a part of the progress of all."""
    return lambda fraction, step: report((position + fraction) / parts, f"{name}: {step}")


def _as_local(explorer: Explorer, problem: Problem, size: StudySize) -> Problem:
    """Give a local run of a bundled problem its own id and name, beside the bundled one."""
    if problem.origin != "bundled":
        return problem
    name = f"{problem.name} ({size} run)"
    problem_id = explorer.catalog.free_problem_id(f"{problem.id}-{size}")
    return replace(problem, id=problem_id, name=name, origin="study")


def _deliver(explorer: Explorer, study: Study, scratch: Path, output: Path | None) -> None:
    """Write a finished study under `output`, or else add it to the workspace."""
    if output:
        is_bundled = study.problem.origin == "bundled"
        write_study(for_shipping(study) if is_bundled else study, output / study.problem.id)
        return
    workspace = explorer.catalog.workspace
    with storage_errors(workspace, "written"), TemporaryDirectory(dir=scratch) as parent:
        write_study(study, Path(parent, "study"))
        explorer.catalog.add_study(Path(parent, "study"))
