"""Where a table starts, below whatever title was put above it, and whether it has a header."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from metricspace.inputs.formats.cells import MISSING_NUMBER, looks_like_number
from metricspace.inputs.roles.names import is_recognised

Row = Sequence[str]

SAMPLE_ROWS = 100
_MOST_TITLE_ROWS = 40
_COMMENT_MARKS = ("#", "//", "```")
_COLUMN_TYPES = ("continuous", "c")
_COLUMN_ROLES = ("", "class", "meta", "weight", "ignore", "m", "w", "i")


@dataclass(frozen=True)
class Start:
    header: list[str]  # empty if there is none
    first: int  # the position of the first row below the header, or of the first row of values
    skipped: int  # how many rows of text lie above the table

    def notices(self) -> tuple[str, ...]:
        if not self.skipped:
            return ()
        title = "The line" if self.skipped == 1 else f"The {self.skipped} lines"
        return (f"{title} above the table {'was' if self.skipped == 1 else 'were'} skipped.",)


def is_comment(text: str) -> bool:
    return text.lstrip().startswith(_COMMENT_MARKS)


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells; in a tie, that of the later rows."""
    widths = Counter(len(row) for row in reversed(rows) if any(row))
    return widths.most_common(1)[0][0] if widths else 0


def find_start(rows: Sequence[Row]) -> Start:
    """Find the header and the first row of values, in a file's first rows of stripped cells."""
    if _has_typed_header(rows):
        return Start(list(rows[0]), 3, 0)
    width = usual_width(rows)
    filled = [position for position, row in enumerate(rows) if any(row)]
    body = [rows[position] for position in filled if len(rows[position]) == width]
    numeric = _numeric_columns(body[len(body) // 2 :])

    ranked = []
    run = 0
    for position in filled[:_MOST_TITLE_ROWS]:
        row = _uncommented(rows[position], width)
        is_values = _holds_values(row, width, numeric)
        if _may_be_header(row, [*rows[:position], *rows[position + 1 :]], is_values):
            ranked.append((_header_rank(rows, position, row, width, is_values), position))
        elif not numeric and len(row) == width > 1 and all(row):
            break  # in a table of words, only their repeats show that the values have begun
        run = run + 1 if is_values else 0
        if run == 3 or (is_values and sum(map(looks_like_number, row)) > 1):
            break

    if ranked and (best := max(ranked))[0][0]:
        position = best[1]
        header = list(_uncommented(rows[position], width))
        return Start(header, position + 1, filled.index(position))
    first = next(
        position
        for position in filled
        if len(rows[position]) == width or any(map(looks_like_number, rows[position][:1]))
    )
    return Start([], first, filled.index(first))


def _has_typed_header(rows: Sequence[Row]) -> bool:
    """Whether a row of types and a row of roles follow the names, as Orange writes them."""
    if len(rows) < 4 or len(rows[0]) < 2 or len(rows[1]) != len(rows[0]):
        return False
    has_types = any(cell in _COLUMN_TYPES for cell in rows[1])
    return has_types and all(cell.partition(" ")[0] in _COLUMN_ROLES for cell in rows[2])


def _uncommented(row: Row, width: int) -> Row:
    """Remove the mark from a header that NumPy wrote as "# label score"."""
    return row[1:] if row[0] == "#" and len(row) == width + 1 else row


def _is_word(cell: str) -> bool:
    return not looks_like_number(cell) and cell.lower() not in MISSING_NUMBER


def _numeric_columns(body: Sequence[Row]) -> list[int]:
    return [
        position
        for position, cells in enumerate(zip(*body, strict=True))
        if sum(map(looks_like_number, cells)) > sum(map(_is_word, cells))
    ]


def _holds_values(row: Row, width: int, numeric: Sequence[int]) -> bool:
    if len(row) != width or not numeric:
        return False
    cells = [row[position] for position in numeric]
    return any(cells) and not any(map(_is_word, cells))


def _may_be_header(row: Row, others: Sequence[Row], is_values: bool) -> bool:
    if _is_pandas_default(row, others):
        return True
    # A value that comes again in its column is a label or a category, not a name.
    repeats = [
        (cell, sum(len(other) == len(row) and other[position] == cell for other in others))
        for position, cell in enumerate(row)
        if cell
    ]
    fresh = [cell for cell, count in repeats if not count]
    # Files that were joined repeat their header, but not as often as a class called "P" comes.
    rare = [cell for cell, count in repeats if count <= len(others) // 20 + 1]
    if any(map(is_recognised, fresh if is_values else rare)):
        return True
    return not is_values and len(fresh) == sum(map(bool, row)) and any(map(_is_word, row))


def _is_pandas_default(row: Row, others: Sequence[Row]) -> bool:
    """Whether the row is pandas' default header "0,1,2", above rows of floats."""
    names = list(row[1:] if row[0] == "" else row)
    return (
        len(row) > 1
        and names == [str(number) for number in range(len(names))]
        and all("." in other[-1] or "e" in other[-1] for other in others if any(other))
    )


def _header_rank(
    rows: Sequence[Row], position: int, row: Row, width: int, is_values: bool
) -> tuple[int, ...]:
    """Rate a row as the header. The first item is 0 for a row that can only be a title."""
    recognised = sum(map(is_recognised, row))
    named = sum(map(bool, row))
    # R leaves out the name of its first column, and some programs end each row with a separator.
    fits = named <= width <= len(row) + 1 and (named > 1 or len(row) == width)
    gaps_above = sum(not any(other) for other in rows[:position])
    return (
        fits or recognised > 1,
        not is_values,
        len(row) == width and named >= width - 1,
        recognised,
        sum(map(_is_word, row)),
        gaps_above,
        position if recognised else -position,
    )
