"""Show progress on standard error: a bar in a terminal, or a line every ten seconds in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """Show a progress bar, and yield the function `report(fraction, text)` that updates it."""
    console = Console(stderr=True)
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[left]}"),
        console=console,
        transient=True,
        redirect_stdout=Console().is_terminal,
        speed_estimate_period=180,
        disable=not console.is_terminal,
    )
    task = bar.add_task("Starting", total=1, left="")
    logged_at = time.monotonic()

    def report(fraction: float, text: str) -> None:
        nonlocal logged_at
        bar.update(task, completed=fraction, description=text)
        seconds = bar.tasks[0].time_remaining
        left = f"about {timedelta(seconds=seconds)} left" if seconds else ""
        bar.update(task, left=left)
        if bar.disable and time.monotonic() - logged_at > _SECONDS_BETWEEN_LINES:
            console.out(f"{text}: {fraction:.0%} {left}".rstrip(), highlight=False)
            logged_at = time.monotonic()

    # Older versions of rich end even a disabled bar with an empty line.
    with nullcontext() if bar.disable else bar:
        yield report
