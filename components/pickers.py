"""Controls whose options come from the catalog, and follow the selected problem."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

import dash_mantine_components as dmc
from dash import Input, Output, State, callback, clientside_callback, ctx, set_props
from dash.development.base_component import Component

from components.controls import Choice, Control, read_text, read_texts
from components.widgets import toast
from metricspace.analyses.scope import Selection
from metricspace.errors import MetricSpaceError
from metricspace.metrics.goals import BY_GOAL
from metricspace.metrics.multiclass.standard import HIERARCHICAL, MULTICLASS_METRICS
from metricspace.metrics.sklearn_names import MULTICLASS_NAMES, SKLEARN_NAMES
from metricspace.metrics.standard import STANDARD, TEN
from metricspace.plots.palette import learner_label
from metricspace.server.context import current_explorer
from metricspace.study.claims.evidence import ORIGINAL_LEARNERS
from metricspace.wording import listed
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.model_search import MAX_MATCHES, find_models

ALL_BUNDLED = "all"
USUAL_METRICS = "The ten"  # stands for the metrics that a problem opens with
CATALOG_CHANGED = Input("catalog-changed", "data")
PROBLEM_ID = {"key": "problem", "prop": "value", "default": ALL_BUNDLED}
ALIASES = {
    "FSC": "F-score F-measure",
    "AUC": "AUROC area under curve",
    "AP": "PR AUC PR-AUC AUPRC precision-recall",
    "APR": "PR AUC PR-AUC AUPRC precision-recall",
    "RMS": "RMSE",
    "MXE": "logloss NLL",
    "PRE": "PPV",
    "REC": "sensitivity TPR",
    "SPC": "TNR",
}
Options = Callable[[Explorer, str], Mapping[str, str]]  # labels by value, for a problem's id


def read_problem(value: Any) -> str:
    """Read a problem's id. An empty id stands for the seven bundled binary problems."""
    return "" if value == ALL_BUNDLED else read_text(value)


@dataclass(frozen=True)
class Dropdown(Control):
    """A dropdown for one option, or up to `most`. The placeholder says what no choice means.

    A value from the URL may not be an option for this problem, so the analysis must check it.
    Call `follow_problem` once, on import, if the page has a problem selector.
    """

    options: Options
    most: int = 1
    placeholder: str = ""
    default: str = ""  # of a single pick
    presets: tuple[tuple[str, tuple[str, ...]], ...] = ()  # a label, and the values it stands for
    hides: bool = False  # while the problem gives it no options
    matching: ClassVar[str] = "everyWord"  # a function of assets/pickers.js

    def read(self, value: Any) -> Any:
        if self.most == 1:
            return read_text(value) or self.default
        presets = dict(self.presets)
        chosen = [key for item in read_texts(value, self.most) for key in presets.get(item, [item])]
        return tuple(dict.fromkeys(chosen))

    def field(self, query: Mapping[str, str]) -> Component:
        data, value = self._offer(
            read_problem(query.get("problem")), self._picked(query.get(self.key))
        )
        given: dict[str, Any] = {"id": self.id, "label": self.label, "data": data, "value": value}
        given |= {"size": "xs", "placeholder": self.placeholder, "searchable": True}
        given |= {"nothingFoundMessage": "Nothing found", "clearable": not self.default}
        given |= {"filter": {"function": self.matching}}
        given |= {"clearButtonProps": {"aria-label": f"Clear {self.label}"}}
        given |= {"comboboxProps": {"width": "max-content", "position": "bottom-start"}}
        if self.hides and not data:
            given["display"] = "none"
        if self.most == 1:
            return dmc.Select(allowDeselect=False, className="field", **given)
        return dmc.MultiSelect(maxValues=self.most, className="field wide", **given)

    def follow_problem(self) -> None:
        @callback(
            Output(self.id, "data"),
            Input(PROBLEM_ID, "value"),
            CATALOG_CHANGED,
            self.state,
            prevent_initial_call=True,
        )
        def refresh(problem: Any, _: Any, value: Any) -> list[dict[str, str]]:
            return self._refreshed(read_problem(problem), value)

    def _picked(self, value: Any) -> list[str]:
        return list(read_texts(value, self.most)) if self.most > 1 else [self.read(value)]

    def _labels(self, problem: str, picked: Sequence[str], search: str) -> Mapping[str, str]:
        labels = self.options(current_explorer(), problem)
        presets = {label: label for label, values in self.presets if set(values) <= set(labels)}
        return {**presets, **labels}

    def _offer(self, problem: str, picked: list[str], search: str = "") -> tuple[list, Any]:
        """List the options, and keep the selected values that are among them."""
        try:
            labels = self._labels(problem, picked, search)
        except MetricSpaceError:  # the panels say what is wrong with the problem
            labels = {}
        kept = [value for value in picked if value in labels]
        if labels and (lost := [v for v in picked if v not in ("", self.default, *labels)]):
            toast(f"Not available here, so removed from “{self.label}”: {listed(lost)}.", "yellow")
        data = [{"value": value, "label": label} for value, label in labels.items()]
        if self.options is metric_options:
            data = [option | {"aliases": _aliases(option["value"])} for option in data]
        if self.most > 1:
            return data, kept
        usable = [
            *kept,
            *(value for value in (self.default, *labels) if self.default and value in labels),
        ]
        return data, usable[0] if usable else None

    def _refreshed(self, problem: str, value: Any) -> list[dict[str, str]]:
        data, kept = self._offer(problem, self._picked(value))
        # Were the value an output, every panel would wait for this callback.
        if (kept or None) != (value or None):
            set_props(self.id, {"value": kept})
        if self.hides:
            set_props(self.id, {"display": "block" if data else "none"})
        return data


@dataclass(frozen=True)
class ModelDropdown(Dropdown):
    """A dropdown of models, which the server searches as the user types.

    A selected model that no longer exists stays selected. Call `require_models` to report it.
    """

    options: Options = lambda explorer, problem: {}
    most: int = 8
    among: Callable[[Explorer, str], Collection[str]] | None = None  # the ids, if not all
    matching: ClassVar[str] = "searchedByServer"

    def field(self, query: Mapping[str, str]) -> Component:
        field: Any = super().field(query)
        field.className += " models"
        if self.most > 1:
            field.hidePickedOptions = True
        return field

    def follow_problem(self) -> None:
        clientside_callback(
            "(_, picked) => picked?.length ? (Array.isArray(picked) ? [] : null) "
            ": dash_clientside.no_update",
            Output(self.id, "value"),
            Input(PROBLEM_ID, "value"),
            self.state,
            prevent_initial_call=True,
        )

        # The list drops a pick that its options lack. As an input, the pick is always among them.
        @callback(
            Output(self.id, "data"),
            Input(PROBLEM_ID, "value"),
            Input(self.id, "searchValue"),
            self.input,
            prevent_initial_call=True,
        )
        def refresh(problem: Any, search: Any, value: Any) -> list[dict[str, str]]:
            return self._offer(read_problem(problem), self._picked(value), read_text(search))[0]

    def _offer(self, problem: str, picked: list[str], search: str = "") -> tuple[list, Any]:
        data, value = super()._offer(problem, picked, search)
        more = {"value": "more", "label": "Type to find others", "disabled": True}
        return [*data, more] if len(data) >= MAX_MATCHES else data, value

    def _labels(self, problem: str, picked: Sequence[str], search: str) -> Mapping[str, str]:
        explorer, labels = current_explorer(), {}
        with suppress(MetricSpaceError):  # the panels say what is wrong with the problem
            among = self.among(explorer, problem) if self.among else None
            labels = find_models(explorer, problem, search, picked, among)
            if self.most == 1 and labels.get(picked[0]) == search:  # the field shows the pick
                labels = find_models(explorer, problem, "", picked, among)
        return labels | {key: f"Not found: {key}" for key in picked if key and key not in labels}


@dataclass(frozen=True)
class MetricsDropdown(Dropdown):
    """A dropdown of metrics. It starts with one item for the problem's default metrics, so that
    selecting another adds to them."""

    @property
    def id(self) -> dict[str, str]:
        return super().id | {"default": USUAL_METRICS}

    def on(self, problem: Any, value: Any) -> tuple[str, ...]:
        """Give the metrics' ids, from the values of the problem's selector and of this one."""
        chosen = self.read(value)
        if USUAL_METRICS not in chosen:
            return chosen
        added = tuple(key for key in chosen if key != USUAL_METRICS)
        return (
            tuple(dict.fromkeys([*_usual_metrics(read_problem(problem)), *added])) if added else ()
        )

    def take_from(self, *picks: Dropdown) -> None:
        """Add any metric chosen in these dropdowns, which can only show a selected metric."""

        @callback(
            *(pick.input for pick in picks),
            State(PROBLEM_ID, "value"),
            self.state,
            prevent_initial_call=True,
        )
        def add(*values: Any) -> None:
            *chosen, problem, own = values
            selected = self.on(problem, own) or _usual_metrics(read_problem(problem))
            new = [
                metric
                for pick, value in zip(picks, chosen, strict=True)
                if pick.id in ctx.triggered_prop_ids.values()
                for metric in pick._picked(value)
                if metric and metric not in (*selected, BY_GOAL)
            ]
            if new:
                kept = self._picked(own) or [USUAL_METRICS]
                set_props(self.id, {"value": list(dict.fromkeys([*kept, *new]))})

    def field(self, query: Mapping[str, str]) -> Component:
        return super().field({**query, self.key: query.get(self.key) or USUAL_METRICS})

    def _labels(self, problem: str, picked: Sequence[str], search: str) -> Mapping[str, str]:
        usual = "The paper's ten" if _usual_metrics(problem) == TEN else "The table's metrics"
        return {USUAL_METRICS: usual, **super()._labels(problem, picked, search)}


def _usual_metrics(problem: str) -> tuple[str, ...]:
    try:
        return tuple(metric.id for metric in current_explorer().scope(Selection(problem)).metrics)
    except MetricSpaceError:  # the panels say what is wrong with the problem
        return TEN


def metric_options(explorer: Explorer, problem: str) -> dict[str, str]:
    return {
        metric.id: metric.name for metric in explorer.scope(Selection(problem)).available_metrics
    }


def _aliases(metric_id: str) -> str:
    """List the other words that find a metric: its id, scikit-learn's names and common ones."""
    known = (MULTICLASS_NAMES | SKLEARN_NAMES).items()
    in_sklearn = [name for name, (source, _) in known if source == metric_id]
    return " ".join([metric_id, ALIASES.get(metric_id, ""), *in_sklearn])


def learner_options(explorer: Explorer, problem: str) -> dict[str, str]:
    return {
        learner: learner_label(learner)
        for learner in explorer.scope(Selection(problem)).available_learners
    }


def metrics_dropdown(key: str, label: str, placeholder: str = "") -> Dropdown:
    return Dropdown(key, label, metric_options, most=60, placeholder=placeholder)


METRICS = MetricsDropdown(
    "metrics",
    "Metrics",
    metric_options,
    most=60,
    placeholder="The paper's ten",
    presets=(
        ("All 24", tuple(STANDARD)),
        ("All 20", tuple(key for key in MULTICLASS_METRICS if key not in HIERARCHICAL)),
        ("The hierarchy's three", HIERARCHICAL),
    ),
)
LEARNERS = Dropdown(
    "learners",
    "Learners",
    learner_options,
    most=60,
    placeholder="All",
    presets=(("The original seven", ORIGINAL_LEARNERS),),
)
# The models to show side by side. Curves and Compare share it, so that a link can lead to either.
MODELS = ModelDropdown("models", "Models", placeholder="Type to search")
# Each is on one page, and also applies to the HTML report.
CARED_FOR = metrics_dropdown("care", "I care about", "All of them")
METHOD = Choice(
    "method", "Correlation", {"spearman": "Spearman", "pearson": "Pearson", "kendall": "Kendall"}
)
for shared in (METRICS, LEARNERS, MODELS):
    shared.follow_problem()
