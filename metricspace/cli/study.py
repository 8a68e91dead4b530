"""`metricspace study run`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from metricspace.cli.workspace import WorkspaceOption, open_explorer
from metricspace.errors import InputError
from metricspace.wording import counted

if TYPE_CHECKING:
    from metricspace.workspace.studying.studies import Finished

app = typer.Typer(
    help="Train many models on one data set, and score them all.", no_args_is_help=True
)

_TABLE = "Your own table"


def _table_option(help: str, metavar: str) -> typer.models.OptionInfo:
    return typer.Option(help=help, metavar=metavar, rich_help_panel=_TABLE)


@app.command(context_settings={"allow_extra_args": True})
def run(
    context: typer.Context,
    problem: Annotated[
        list[str] | None,
        typer.Option(
            help='Bundled problems: ids, "all" (binary) or "all.many" (multiclass).',
            metavar="ID...",
        ),
    ] = None,
    data: Annotated[Path | None, _table_option("A table of features and a target.", "FILE")] = None,
    target: Annotated[str | None, _table_option("The column to predict.", "COL")] = None,
    name: Annotated[str | None, _table_option("A name for the new problem.", "TEXT")] = None,
    positive: Annotated[
        str | None, _table_option("Predict this class against the rest.", "VALUE")
    ] = None,
    group: Annotated[
        str | None, _table_option("Keep rows that share this column's value in one split.", "COL")
    ] = None,
    time: Annotated[
        str | None, _table_option("Train on the earliest rows and test on the latest.", "COL")
    ] = None,
    random_split: Annotated[
        bool,
        typer.Option(
            "--random-split", help="Split at random, even with dates.", rich_help_panel=_TABLE
        ),
    ] = False,
    keep: Annotated[
        list[str] | None, _table_option("Use this column as a feature in any case.", "COL")
    ] = None,
    ignore: Annotated[list[str] | None, _table_option("Leave this column out.", "COL")] = None,
    hierarchy: Annotated[
        Path | None, _table_option("The class hierarchy, for a multiclass target.", "FILE")
    ] = None,
    size: Annotated[
        Literal["quick", "full"],
        typer.Option(help="About 150 models per problem, or over 2,000 (750 if multiclass)."),
    ] = "quick",
    jobs: Annotated[
        int | None, typer.Option(help="Worker processes.", min=1, show_default="one per core")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(help="Run on this Dask cluster.", metavar="ADDRESS")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(help="Write study folders here, not to the workspace.", file_okay=False),
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Train models on bundled problems or on your own table. An interrupted run resumes."""
    if context.args and not problem:
        raise InputError(f'"{context.args[0]}" is unexpected. Name problems with --problem.')
    if bool(problem) == bool(data):
        raise InputError("Give either --problem ID..., or --data FILE --target COL --name NAME.")
    table_options = (target, name, positive, group, time, random_split, keep, ignore, hierarchy)
    if problem and any(table_options):
        raise InputError("--target and the other options for your own table need --data.")
    if data and not (target and name):
        raise InputError("--data needs --target, the column to predict, and --name.")
    if scheduler and jobs:
        raise InputError("--jobs cannot be used with --scheduler: a cluster has its own workers.")

    from joblib import cpu_count

    from metricspace.analyses.scope import ALL_MULTICLASS
    from metricspace.progress import progress_bar
    from metricspace.study.datasets import bundled_ids
    from metricspace.study.own_table import TableOptions
    from metricspace.study.workers import ClusterWorkers, LocalWorkers
    from metricspace.workspace.studying import studies

    explorer = open_explorer()
    if data and target and name:
        options = TableOptions(
            target, positive, group, time, random_split, keep or (), ignore or ()
        )
        subjects = [studies.table_subject(explorer, data, name, options, hierarchy)]
        for warning in subjects[0].problem.warnings:
            print(f"Warning: {warning}", file=sys.stderr)
    else:
        sets = {"all": bundled_ids(), ALL_MULTICLASS: bundled_ids(multiclass=True)}
        ids = (key for each in [*(problem or []), *context.args] for key in sets.get(each, [each]))
        subjects = [studies.bundled_subject(explorer, each) for each in dict.fromkeys(ids)]
    workers = ClusterWorkers(scheduler) if scheduler else LocalWorkers(jobs or cpu_count())
    try:
        with progress_bar() as report:
            for finished in studies.run_studies(explorer, subjects, size, workers, report, output):
                _announce(finished, output)
    except KeyboardInterrupt:
        print("Stopped. Finished fits are kept: run the same command to resume.", file=sys.stderr)
        raise typer.Exit(130) from None


def _announce(finished: "Finished", output: Path | None) -> None:
    problem = finished.problem
    if finished.was_there:
        print(f'"{problem.name}" is in the workspace already. Delete it to run it again.')
        return
    for failure in finished.failures:
        print(f"Failed: {failure}", file=sys.stderr)
    place = output / problem.id if output else f"the workspace, as the problem {problem.id}"
    resumed = (
        f" Resumed after {counted(finished.resumed, 'finished task')}." if finished.resumed else ""
    )
    print(f'"{problem.name}": {problem.models:,} models are in {place}.{resumed}', flush=True)
