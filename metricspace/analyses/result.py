"""What every analysis gives back, in a notebook, on a page, in a report and over HTTP."""

import html
import math
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.analyses.calibrated import CalibratedData
from metricspace.analyses.latex import to_latex
from metricspace.analyses.scope import Scope
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Size
from metricspace.plots.base import Drawn, PlotlyFigure, standalone
from metricspace.wording import counted, number, printable

WIDTH = 860  # pixels
ROWS_SHOWN = 30


@dataclass(kw_only=True, eq=False, repr=False)
class Result(ABC):
    """An answer with its evidence.

    Attributes
    ----------
    table : pandas.DataFrame
        The numbers.
    summary : str
        The answer in a sentence, as the dashboard shows it.
    notices : list of str
        What you should know before you rely on it.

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
    rests_on: str  # the models and the rows

    @abstractmethod
    def figure(self, width: int = WIDTH) -> Drawn:
        """Draw the figure for a page, which gives it a heading and a theme."""

    @property
    def caption(self) -> str:
        return " ".join([self.rests_on, *self.notices])

    def plot(self) -> PlotlyFigure:
        """Draw the result as a figure that can stand alone.

        Returns
        -------
        plotly.graph_objects.Figure

        Examples
        --------
        >>> metricspace.load("adult").regret().plot().layout.xaxis.title.text
        'Lose this much on'
        """
        return standalone(self.figure(), self.title, self.rests_on, WIDTH)

    def to_latex(self) -> str:
        r"""Write the table for a paper. The document needs the booktabs package.

        Returns
        -------
        str
            A `table` environment, whose caption gives the rows and the version.

        Examples
        --------
        >>> print(metricspace.load("adult").learners(["AUC"]).to_latex())
        \begin{table}
        ...
        Learner & ROC AUC & Mean \\
        ...
        """
        return to_latex(self._for_paper(), f"{self.title}. {self.rests_on}")

    def _for_reading(self) -> pd.DataFrame:
        """The table as it is printed. Override it to show metrics by name, with `with_names`."""
        return self.table

    def _for_paper(self) -> pd.DataFrame:
        return self._for_reading()

    def __repr__(self) -> str:
        table = self._for_reading().to_string(max_rows=ROWS_SHOWN, float_format="{:.4f}".format)
        lines = [self.summary, self.rests_on, *(f"Notice: {each}" for each in self.notices)]
        summary, *notes = (textwrap.fill(printable(line), 100) for line in lines)
        return "\n".join([summary, "", *map(printable, table.splitlines()), "", *notes])

    def _repr_html_(self) -> str:
        table = self._for_reading().to_html(
            max_rows=ROWS_SHOWN, float_format="{:.4f}".format, border=0
        )
        notes = "<br>".join(map(html.escape, [self.rests_on, *self.notices]))
        # The classes keep MathJax off names with dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{html.escape(self.summary)}</b></p>'
            f"{table}<p><small>{notes}</small></p></div>"
        )


def with_names(table: pd.DataFrame, metrics: Mapping[str, Metric]) -> pd.DataFrame:
    """Replace metrics' ids with their names, in the header and in a column called "metric"."""
    names = {key: metric.name for key, metric in metrics.items()}
    if "metric" in table:
        table = table.assign(metric=[names.get(each, each) for each in table["metric"]])
    return table.rename(columns=names)


def describe(scope: Scope, models: int) -> str:
    """Say how many models and rows a result rests on."""
    counts = counted(models, "model")
    if not scope.selection.problem:
        kind = "multiclass problem" if scope.selection.many_classes else "problem"
        return f"{counts} on {counted(len(scope.problems), kind)}."
    if isinstance(scope.data, CalibratedData):  # a figure or a LaTeX table goes without notices
        counts += f", with {scope.data.calibration.replace('platt', 'Platt')} calibration,"
    if (size := scope.data.problem.sizes.get("test")) is None:
        return f"{counts}, from a table of scores."
    return f"{counts} on {describe_rows(size)}"


def describe_rows(size: Size, split: str = "test") -> str:
    """Count a split's rows, and say what any weights make of them."""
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
    """Turn arrays into lists, and what is undefined into None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: json_ready(each) for key, each in value.items()}
    if isinstance(value, list | tuple | pd.Index):
        return [json_ready(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
