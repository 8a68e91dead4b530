"""`Result`: what every analysis returns, whether to a notebook, a page, a report or the API."""

import html
import math
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from metricspace.analyses.calibrated import METHODS, CalibratedData
from metricspace.analyses.latex import to_latex
from metricspace.analyses.scope import Scope
from metricspace.analyses.spreadsheet import to_csv
from metricspace.errors import InputError
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Size
from metricspace.plots.base import CONFIG, Drawn, PlotlyFigure, standalone
from metricspace.plots.images import IMAGE_FORMATS, to_image
from metricspace.wording import counted, exact, number, printable, quoted

WIDTH = 860  # pixels
ROWS_SHOWN = 30
MARK = "†"

Value = TypeVar("Value")


@dataclass(kw_only=True, eq=False, repr=False)
class Result(ABC):
    """The result of an analysis: a summary, a table and a figure.

    Attributes
    ----------
    table : pandas.DataFrame
        The numbers.
    summary : str
        The answer in a sentence, as the dashboard shows it.
    notices : list of str
        Caveats about the input and the result.

    Examples
    --------
    >>> result = metricspace.load("adult").correlations(["AUC", "RMS"])
    >>> list(result.table.columns)
    ['metric', 'AUC', 'RMS', 'Mean']
    >>> result.summary.startswith("ROC AUC and root mean squared error correlate")
    True
    """

    title: str  # what the table and the figure hold
    summary: str
    table: pd.DataFrame
    notices: list[str]
    rests_on: str  # a sentence that counts the models and rows
    settings: str = ""  # the calibration and threshold, which exports must state

    @abstractmethod
    def figure(self, width: int = WIDTH) -> Drawn:
        """Draw the figure for a page, which gives it a heading and a theme."""

    @property
    def caption(self) -> str:
        return " ".join([self.rests_on, *self.notices])

    @property
    def full_caption(self) -> str:
        """The caption of an exported table or figure, which includes the settings."""
        return " ".join(filter(None, [self.rests_on, self.settings, *self.notices]))

    def plot(self) -> PlotlyFigure:
        """Draw the result as a Plotly figure, with its title and caption.

        Returns
        -------
        plotly.graph_objects.Figure

        Examples
        --------
        >>> metricspace.load("adult").regret().plot().layout.xaxis.title.text
        'Lose this much on'
        """
        return standalone(self.figure(), self.title, self.full_caption, WIDTH)

    def to_latex(self) -> str:
        r"""Write the table as LaTeX. The document needs the booktabs package.

        Returns
        -------
        str
            A `table` environment, whose caption gives the rows, settings, notices and version.

        Examples
        --------
        >>> print(metricspace.load("adult").learners(["AUC"]).to_latex())
        \begin{table}
        ...
        Learner & ROC AUC & Mean \\
        ...
        """
        return to_latex(self._for_paper(), f"{self.title}. {self.full_caption}", self._marked())

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the figure or the table to a file, in the format that its suffix names.

        Parameters
        ----------
        path : str or path
            A figure as .pdf, .svg or .png, which needs Chrome or Chromium and
            `pip install "metricspace-explorer[images]"`; the table as .csv or .tex; or both as
            .html, which opens offline.

        Returns
        -------
        pathlib.Path

        Examples
        --------
        >>> metricspace.load("adult").curves().save("roc.html").name
        'roc.html'
        """
        path = Path(path)
        texts = {"html": self._to_html, "csv": self._to_csv, "tex": self.to_latex}
        if (suffix := path.suffix[1:].lower()) in IMAGE_FORMATS:
            path.write_bytes(to_image(self.plot(), suffix))
        elif suffix in texts:
            path.write_bytes(texts[suffix]().encode())
        else:
            suffixes = ", ".join(f".{each}" for each in (*IMAGE_FORMATS, *texts))
            raise InputError(
                f"Cannot save {quoted(path.name)}. End its name with one of {suffixes}."
            )
        return path

    def _to_csv(self) -> str:
        return to_csv(self.table.reset_index() if any(self.table.index.names) else self.table)

    def _to_html(self) -> str:
        figure = self.plot().to_html(config=CONFIG, include_plotlyjs=True, full_html=False)
        return (
            f'<!DOCTYPE html><meta charset="utf-8"><title>{html.escape(self.title)}</title>'
            f'<body style="font: 14px system-ui">{figure}{self._repr_html_(None)}</body>'
        )

    def _marked(self) -> list[tuple[int, int]]:
        """List the row and column numbers of the cells that get a †, which a notice explains."""
        return []

    def _printed(self) -> pd.DataFrame:
        """Give the table for printing, with a † on the marked cells."""
        table = self._for_reading()
        if marked := self._marked():
            table = table.astype(object)
            for row, column in marked:
                table.iat[row, column] = f"{table.iat[row, column]:.4f}{MARK}"
        return table

    def _for_reading(self) -> pd.DataFrame:
        """Give the table for printing. Override it to show metrics by name, with `with_names`."""
        return self.table

    def _for_paper(self) -> pd.DataFrame:
        """Give the table for LaTeX."""
        return self._for_reading()

    def __repr__(self) -> str:
        table = self._printed().to_string(max_rows=ROWS_SHOWN, float_format="{:.4f}".format)
        basis = f"{self.rests_on} {self.settings}".strip()
        lines = [self.summary, basis, *(f"Notice: {each}" for each in self.notices)]
        summary, *notes = (textwrap.fill(printable(line), 100) for line in lines)
        return "\n".join([summary, "", *map(printable, table.splitlines()), "", *notes])

    def _repr_html_(self, rows: int | None = ROWS_SHOWN) -> str:
        table = self._printed().to_html(max_rows=rows, float_format="{:.4f}".format, border=0)
        notes = "<br>".join(map(html.escape, [f"{self.rests_on} {self.settings}", *self.notices]))
        # The classes keep MathJax off names with dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{html.escape(self.summary)}</b></p>'
            f"{table}<p><small>{notes}</small></p></div>"
        )


def run_analysis(analysis: Callable[..., Value], scope: Scope, *args: Any, **kwargs: Any) -> Value:
    """Run an analysis, and note on its result the settings that its numbers depend on."""
    result = analysis(scope, *args, **kwargs)
    if isinstance(result, Result) and not result.settings:
        result.settings = describe_settings(scope, getattr(result, "metrics", {}))
    return result


def describe_settings(scope: Scope, metrics: Mapping[str, Metric]) -> str:
    """State a study's calibration, and the threshold if any of these metrics uses it."""
    problems, calibration = [each.problem for each in scope.stored], scope.selection.calibration
    sentences = []
    if calibration != "default" and any(each.is_study for each in problems):
        sentences.append(f"Calibration: {METHODS.get(calibration, calibration)}.")
    cuts = {each.rules.cut for each in problems if each.has_rows and each.task.has_threshold}
    if len(cuts) == 1 and any("threshold" in each.needs for each in metrics.values()):
        margins = "" if problems[0].rules.threshold is not None else " for probabilities"
        sentences.append(f"Threshold {exact(cuts.pop())}{margins}.")
    return " ".join(sentences)


def with_names(table: pd.DataFrame, metrics: Mapping[str, Metric]) -> pd.DataFrame:
    """Replace metrics' ids with their names, in the header and in a column called "metric"."""
    names = {key: metric.name for key, metric in metrics.items()}
    if "metric" in table:
        table = table.assign(metric=[names.get(each, each) for each in table["metric"]])
    return table.rename(columns=names)


def describe(scope: Scope, models: int) -> str:
    """Say how many models and rows a result is based on."""
    counts = counted(models, "model")
    if not scope.selection.problem:
        kind = "multiclass problem" if scope.selection.multiclass else "problem"
        return f"{counts} on {counted(len(scope.problems), kind)}."
    if isinstance(scope.data, CalibratedData):
        counts += f", with {scope.data.calibration.replace('platt', 'Platt')} calibration,"
    if (size := scope.data.problem.sizes.get("test")) is None:
        return f"{counts}, from a table of scores."
    return f"{counts} on {describe_rows(size)}"


def describe_rows(size: Size, split: str = "test") -> str:
    """Count a split's rows, and give the effective sample size if they are weighted."""
    if size.class_rows:
        rows, rate = f"{size.rows:,} {split} rows of {size.classes_present:,} classes.", ""
    else:
        rows = f"{size.rows:,} {split} rows, {size.positives:,} of them positive."
        rate = f"{100 * size.positive_rate:.3g}% are positive, and "
    weighted = f" Weighted, {rate}the effective size is {size.effective_size:,.0f}."
    return rows + weighted * size.is_weighted


def name_highest(values: pd.Series, names: pd.Series, measure: str, digits: int = 3) -> str:
    """Say which model has the highest value, without calling it the best."""
    first, *tied = values.index[values >= values.max() - 1e-9]
    highest = f"the highest {measure} ({number(values.max(), digits)})"
    if tied:
        return f"“{names[first]}” and {counted(len(tied), 'other')} tie for {highest}."
    return f"“{names[first]}” has {highest}, though its lead may be sampling error."


def json_ready(value: object) -> object:
    """Convert arrays to lists, and NaN and infinity to None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: json_ready(each) for key, each in value.items()}
    if isinstance(value, list | tuple | pd.Index):
        return [json_ready(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
