"""Load a user's file, folder or DataFrame as a `Table`."""

import io
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from metricspace.errors import InputError, TooLargeError
from metricspace.inputs.formats.arrow_columns import numbers_or_text, typed_table
from metricspace.inputs.formats.guard import OverBudgetError, run_guarded
from metricspace.inputs.formats.limits import DEFAULT_LIMITS, MEGABYTE, Limits
from metricspace.inputs.formats.parquet import is_parquet
from metricspace.inputs.formats.parsing import (
    can_expand,
    checked,
    is_clutter,
    parse_file,
    parse_members,
)
from metricspace.inputs.formats.table import Table
from metricspace.wording import printable, quoted

_LONGEST_NAME = 200
# Plain text of this size stays under 1 GB, since its cells are counted before they are built.
_SMALL_TEXT = 16 * MEGABYTE
# A large file needs room for its bytes, for what they unpack to, and for the table.
_MEMORY_PER_BYTE = 5


def load_table(
    path: Path,
    *,
    name: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
    sheet: str | None = None,
) -> Table:
    """Read a file, or a folder of Parquet parts. Messages call it `name`, if that is given."""
    source = printable(name or path.name or str(path))[-_LONGEST_NAME:]
    try:
        content = (
            _read_folder(path, source, limits) if path.is_dir() else _read(path, source, limits)
        )
    except OSError as error:
        raise InputError(f"{source} cannot be read: {error.strerror}.") from None
    if isinstance(content, dict):
        parse, size = partial(parse_members, content), sum(map(len, content.values()))
    elif can_expand(content) or len(content) > _SMALL_TEXT:
        parse, size = partial(parse_file, content), len(content)
    else:
        return parse_file(content, source, limits, sheet)

    memory = int(limits.memory_mb * MEGABYTE) + _MEMORY_PER_BYTE * size
    seconds = limits.cpu_seconds + 2 * size / MEGABYTE
    try:
        return run_guarded(partial(parse, source, limits, sheet), memory, seconds)
    except OverBudgetError:
        raise TooLargeError(
            f"{source} unpacks to more than can be read within the limit of "
            f"{memory / MEGABYTE:,.0f} MB of memory and {seconds:.0f} seconds, or is damaged. "
            "Leave out the columns that are not needed, or split it."
        ) from None


def table_from_frame(frame: pd.DataFrame, name: str) -> Table:
    """Read a DataFrame as its Parquet file would be read. Messages call it `name`."""
    frame = frame.rename(columns=str)
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"{name} has two columns named {quoted(repeated)}. Rename one.")
    for column in frame.columns[frame.dtypes == "object"]:
        try:
            pa.array(frame[column], from_pandas=True)
        except (pa.ArrowException, OverflowError):  # values of mixed types
            frame[column] = frame[column].map(str, na_action="ignore")
    # An index that has a name is a column, even if it only counts.
    is_named = any(level is not None and level not in frame for level in frame.index.names)
    table = pa.Table.from_pandas(frame, preserve_index=is_named or None)
    columns = [
        pa.chunked_array(map(numbers_or_text, column.chunks or [column.combine_chunks()]))
        for column in table.columns
    ]
    return checked(typed_table(name, table.column_names, columns), DEFAULT_LIMITS)


def _read(path: Path, source: str, limits: Limits) -> bytes:
    if path.is_file():
        limits.check_file(source, path.stat().st_size)
        return path.read_bytes()
    content = io.BytesIO()
    with path.open("rb") as pipe:  # it has no size, and can be read only once
        while chunk := pipe.read(MEGABYTE):
            content.write(chunk)
            limits.check_file(source, content.tell())
    return content.getvalue()


def _read_folder(folder: Path, source: str, limits: Limits) -> dict[str, bytes]:
    files, size = {}, 0
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and not is_clutter(name):
            with path.open("rb") as file:
                if not is_parquet(file.read(4096)):
                    raise InputError(
                        f"{source} is a folder, and {quoted(name)} in it is not a Parquet file. "
                        "Name one file in it."
                    )
            files[name] = path
            limits.check_file(source, size := size + path.stat().st_size)
    return {name: path.read_bytes() for name, path in files.items()}
