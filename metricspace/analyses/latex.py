"""Tables as LaTeX that needs only the booktabs package."""

import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd

from metricspace.version import __version__
from metricspace.wording import printable

WIDE = 6  # a table with this many columns is scaled to the line width
PAGE = 36  # lines per page; LaTeX would let a longer table run off it
_SECOND_LINE = r"\\[-3pt]"

_ESCAPES = {char: rf"\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",  # the default font has no straight quote
    "`": r"\`{}",
    # At the start of a row these would be read as part of the \\ before it.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "−": "$-$",
    "†": r"$\dagger$",
    "×": r"$\times$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "★": r"$\star$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
}
_GREEK_CAPITALS = "ΓΔΘΛΞΠΣΥΦΨΩ"  # the others look Latin, and have no command
for _letter in "αβγδεζηθικλμνξπρστυφχψω" + _GREEK_CAPITALS:
    _name = unicodedata.name(_letter).split()[-1].replace("LAMDA", "LAMBDA")
    _ESCAPES[_letter] = rf"$\{_name.title() if _letter.isupper() else _name.lower()}$"


class Raw(str):
    """A cell that is already LaTeX, and must not be escaped."""


def to_latex(table: pd.DataFrame, caption: str, marked: Iterable[tuple[int, int]] = ()) -> str:
    """Write a table without its index. The caption ends with the version that made it.

    The cells in `marked`, given by row and column number, get a dagger.
    """
    digits = [decimals(table.iloc[:, place]) for place in range(table.shape[1])]
    cells = [
        list(map(_cell, row, digits)) for row in [table.columns, *table.itertuples(index=False)]
    ]
    for row, column in marked:
        cells[1 + row][column] += r"\rlap{$^\dagger$}"
    header, *rows = (" & ".join(row) + r" \\" for row in cells)
    is_text = [any(type(cell) is str for cell in column) for _, column in table.items()]
    alignment = "".join("l" if each else "r" for each in is_text)
    caption = escape(f"{caption} Metric Space {__version__}.".strip())
    step = PAGE // 2 if any(_SECOND_LINE in row for row in rows) else PAGE
    lines = []
    for start in range(0, max(len(rows), 1), step):
        body = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule"]
        body += [*rows[start : start + step], r"\bottomrule", r"\end{tabular}"]
        if table.shape[1] >= WIDE:  # it is fitted to the line where graphicx is loaded
            body = [r"\providecommand{\resizebox}[3]{#3}\resizebox{\linewidth}{!}{%", *body, "}"]
        title = r"\tablename~\thetable, continued\par" if start else rf"\caption{{{caption}}}"
        lines += [r"\begin{table}", r"\centering", rf"{title}\smallskip", *body, r"\end{table}"]
    return "\n".join([*lines, ""])


def with_intervals(long: pd.DataFrame) -> pd.DataFrame:
    """Pivot model, metric, value, low and high to models × metrics, with intervals below values."""

    def cells(rows: pd.DataFrame) -> list[Raw]:
        numbers = rows[["value", "low", "high"]]
        form = f"z.{decimals(numbers.stack())}f"
        return [_with_interval(value, low, high, form) for value, low, high in numbers.to_numpy()]

    by_metric = dict(iter(long.groupby("metric", sort=False)))
    names = next(iter(by_metric.values()))["model"].tolist()
    columns = {metric: pd.Series(cells(rows), dtype=object) for metric, rows in by_metric.items()}
    if len(names) < WIDE - 1 <= len(columns):  # a few models read best as columns
        cells_by_model = pd.DataFrame(
            list(map(list, columns.values())), columns=names, dtype=object
        )
        return pd.concat([pd.Series(list(columns), name="Metric"), cells_by_model], axis=1)
    return pd.concat([pd.Series(names, name="Model"), pd.DataFrame(columns)], axis=1)


def decimals(values: pd.Series) -> int:
    """Give three decimals, or enough for two significant digits if all values are small."""
    largest = values.abs().max() if pd.api.types.is_float_dtype(values) else 1
    return int(np.clip(1 - np.floor(np.log10(largest)), 3, 8)) if largest > 0 else 3


def escape(text: str) -> str:
    return printable(text).translate(str.maketrans(_ESCAPES)).replace("--", "-{}-")


def _with_interval(value: float, low: float, high: float, form: str) -> Raw:
    if np.isnan(value):
        return Raw("--")
    if np.isnan(low):
        return Raw(f"${value:{form}}$")
    return Raw(
        rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}${value:{form}}${_SECOND_LINE}"
        rf"\scriptsize$({low:{form}}, {high:{form}})$\end{{tabular}}"
    )


def _cell(cell: object, digits: int) -> str:
    if isinstance(cell, Raw):
        return cell
    if pd.isna(cell):
        return "--"
    return f"${cell:z.{digits}f}$" if isinstance(cell, float) else escape(str(cell))
