"""Get the data set of a bundled problem whose rows are not shipped."""

from pathlib import Path

from metricspace.study.fetch import fetch
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.jobs import Report


def fetch_dataset(
    explorer: Explorer,
    problem_id: str,
    source: Path | None = None,
    report: Report | None = None,
    *,
    filename: str | None = None,
) -> int:
    """Download the data set, or read the local copy `source`. Give the number of rows kept."""
    catalog = explorer.catalog
    catalog.require_writable()
    return fetch(problem_id, catalog.downloads, source, source_name=filename, report=report)
