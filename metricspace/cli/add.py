"""`metricspace add`"""

from typing import Annotated

import typer

from metricspace.cli import reading
from metricspace.cli.workspace import WorkspaceOption, open_explorer

_MOST_SHOWN = 20


@reading.with_reading_options
def add(
    file: reading.File,
    file_options: reading.FileOptions,
    problem: Annotated[
        str, typer.Option(metavar="NAME", help="A problem's id or name. A new name creates it.")
    ],
    name: Annotated[
        str | None, typer.Option(help="The model's name. Default: its column's, or the file's.")
    ] = None,
    learner: Annotated[
        str | None, typer.Option(help="The learning algorithm, such as XGBoost.")
    ] = None,
    note: Annotated[str, typer.Option(help="A note to store with the model.")] = "",
    workspace: WorkspaceOption = None,
) -> None:
    """Add a file's predictions to a bundled problem or to your own."""
    import pandas as pd

    from metricspace.cli.score_output import print_scores
    from metricspace.progress import progress_bar
    from metricspace.wording import counted, quoted
    from metricspace.workspace.adding.uploads import add_predictions

    explorer = open_explorer()
    with progress_bar() as report:
        added = add_predictions(
            explorer,
            file,
            problem,
            file_options.options,
            labels_path=file_options.labels,
            hierarchy_path=file_options.hierarchy,
            name=name,
            learner=learner,
            note=note,
            limits=file_options.limits,
            report=report,
        )
    print(added.how_read, flush=True)
    reading.print_notices(added.notices)
    if not added.models:
        return
    stored = explorer.catalog.problem(added.problem)
    shown = [explorer.catalog.model(model_id) for model_id in added.models[:_MOST_SHOWN]]
    scores = pd.DataFrame([model.scores["test"] for model in shown], [m.name for m in shown])
    print(f"Added {counted(len(added.models), 'model')} to {quoted(stored.name)}.")
    print(f"{stored.weighting}\n" if stored.weighting else "")
    metrics = stored.task.chosen(stored.task.standard, "reported", stored.rules)
    scores = scores.reindex(columns=[metric.base_id for metric in metrics]).astype(float)
    print_scores(scores * [metric.factor for metric in metrics], metrics)
    if len(added.models) > _MOST_SHOWN:
        print(f"… and {len(added.models) - _MOST_SHOWN:,} more")
    page = f"model/{added.models[0]}" if len(shown) == 1 else f"select?problem={added.problem}"
    print(f"\nRun `metricspace serve`, and open its page /{page}")
