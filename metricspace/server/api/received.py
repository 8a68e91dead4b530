"""The files and reading options of a multipart request."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flask import request

from metricspace.disk import storage_errors
from metricspace.errors import InputError
from metricspace.inputs.options import ReadingOptions
from metricspace.server.context import current_explorer

_reading = threading.BoundedSemaphore(4)  # files at once, each of which may take a gigabyte


@contextmanager
def received(*fields: str) -> Iterator[dict[str, Path]]:
    """Save the files of these fields to a temporary folder. The first field is required."""
    catalog = current_explorer().catalog
    catalog.require_writable()
    if fields[0] not in request.files:
        what, example = ("rule", "rule.json") if fields[0] == "rule" else ("table", "table.csv")
        raise InputError(
            f'Send the {what} as a multipart field "{fields[0]}": curl -F {fields[0]}=@{example}'
        )
    for field in request.files:
        if field not in fields or len(request.files.getlist(field)) > 1:
            raise InputError(f'The file sent as "{field}" would be ignored. Send one at a time.')
    with catalog.scratch() as folder:
        paths = {field: folder / field for field in request.files}
        with storage_errors(catalog.workspace, "written"):
            for field, path in paths.items():
                request.files[field].save(path)
        with _reading:
            yield paths


def reading_options() -> ReadingOptions:
    return ReadingOptions.from_fields(request.form.to_dict(flat=False))


def filename(field: str) -> str | None:
    return request.files[field].filename if field in request.files else None
