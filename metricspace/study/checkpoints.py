"""Save each finished task's table, so that an interrupted run can resume."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import pandas as pd

from metricspace.disk import make_folder, replacing
from metricspace.study.workers import Task, Workers


class Checkpoints:
    """The finished tasks of one problem's run, and what they cost."""

    def __init__(self, folder: Path, workers: Workers) -> None:
        self._folder = make_folder(folder)
        self._workers = workers
        self.failures: list[str] = []
        self.reused = 0
        self.cpu_seconds = 0.0
        self.peak_mb = 0.0

    def complete(
        self, shared: object, tasks: Sequence[Task], progress: Callable[[float], None]
    ) -> dict[str, pd.DataFrame]:
        """Run the unfinished tasks, and return every successful task's table by key."""
        tables = {task.key: table for task in tasks if (table := self._load(task)) is not None}
        self.reused += len(tables)
        pending = [task for task in tasks if task.key not in tables]
        effort = sum(task.effort for task in tasks)
        left = sum(task.effort for task in pending)
        progress(1 - left / effort)
        if pending:
            with closing(self._workers.run(shared, pending)) as outcomes:
                for outcome in outcomes:
                    if outcome.table is None:
                        self.failures.append(f"{outcome.task.title}: {outcome.error}")
                    else:
                        with replacing(self._file(outcome.task)) as draft:
                            outcome.table.to_parquet(draft)
                        tables[outcome.task.key] = outcome.table
                    left -= outcome.task.effort
                    progress(1 - left / effort)
        for table in tables.values():
            self.cpu_seconds += table.attrs.pop("cpu_seconds")
            self.peak_mb = max(self.peak_mb, table.attrs.pop("peak_mb"))
        return tables

    def _load(self, task: Task) -> pd.DataFrame | None:
        try:
            return pd.read_parquet(self._file(task))
        except (OSError, ValueError):  # not there yet, or damaged
            return None

    def _file(self, task: Task) -> Path:
        return self._folder / f"{task.key}.parquet"
