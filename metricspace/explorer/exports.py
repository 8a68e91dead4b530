"""Scores as tables for other programs: DataFrames, CSV and LaTeX."""

import re

import pandas as pd

from metricspace.catalog.catalog import Catalog
from metricspace.errors import InputError
from metricspace.explorer.explorer import Explorer
from metricspace.explorer.populations import population
from metricspace.explorer.selection import (
    STUDY_ENSEMBLES,
    Selection,
    available_metrics,
    selected_problems,
)
from metricspace.locations import default_workspace
from metricspace.metrics.plugins import load_plugins

# What a spreadsheet takes for the start of a formula. A plain number is none.
_FORMULA = re.compile(r"(?![-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\Z)(\s*[-=+@]|[\t\r])")
_LATEX = {char: rf"\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}


def load_scores(
    problem: str | None = None, *, split: str = "test", calibration: str = "default"
) -> pd.DataFrame:
    """The raw scores of a problem's population, or of all seven bundled ones: a row a model.

    The columns are problem, model (its id), learner, calibration, params (JSON), and one a
    metric. `split` is "test" or "validation". `calibration` is "none", "platt", "isotonic",
    "all", or "default": Platt scaling for SVMs and none for the rest, as in 2004.
    """
    load_plugins()
    explorer = Explorer(Catalog(default_workspace(), read_only=True))
    table = score_table(explorer, problem or "", split=split, calibration=calibration)
    return table.drop(columns="name")


def score_table(
    explorer: Explorer,
    problem: str,
    *,
    split: str = "test",
    calibration: str = "default",
    uploads: bool = False,
) -> pd.DataFrame:
    if split not in ("test", "validation"):
        raise InputError(f'There is no split "{split}" with scores. Choose test or validation.')
    selection = Selection(problem, calibration=calibration)
    metrics = available_metrics(explorer, selection)
    tables = []
    for each in selected_problems(explorer, selection):
        everyone = population(explorer, each, metrics, calibration)
        models = everyone.models.assign(problem=each.id, model=everyone.models.index)
        added = (models["origin"] != "ensemble") | ~models["learner"].isin(STUDY_ENSEMBLES)
        described = models[["problem", "model", "name", "learner", "calibration", "params"]]
        table = pd.concat([described, getattr(everyone, split)], axis=1)
        tables.append(table[added if uploads else everyone.members])
    return pd.concat(tables, ignore_index=True)


def to_csv(table: pd.DataFrame) -> str:
    """Without the index. Text that a spreadsheet would run gets an apostrophe before it."""
    safe = table.copy(deep=False)
    for place, kind in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            safe.isetitem(place, table.iloc[:, place].map(_defused, na_action="ignore"))
    header = [_defused(name) for name in table.columns]
    return safe.to_csv(index=False, header=header, lineterminator="\r\n")


def to_latex(table: pd.DataFrame) -> str:
    """A booktabs table without the index, with three decimals."""
    header, *rows = (
        " & ".join(map(_latex_cell, row)) + r" \\"
        for row in [table.columns, *table.itertuples(index=False)]
    )
    alignment = "".join(
        "r" if pd.api.types.is_numeric_dtype(kind) else "l" for kind in table.dtypes
    )
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _defused(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _latex_cell(cell: object) -> str:
    if pd.isna(cell):
        return "--"
    return (
        f"${cell:z.3f}$" if isinstance(cell, float) else str(cell).translate(str.maketrans(_LATEX))
    )
