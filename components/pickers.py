"""Controls whose options come from the catalog, and follow the selected problem."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, State, callback, ctx, set_props
from dash.development.base_component import Component

from components.controls import Control, read_text, read_texts
from metricspace.analyses.scope import Selection
from metricspace.errors import MetricSpaceError
from metricspace.explorer.explorer import Explorer
from metricspace.explorer.model_search import find_models
from metricspace.metrics.standard import STANDARD, TEN
from metricspace.plots.palette import learner_label
from metricspace.server.context import current_explorer
from metricspace.study.claims.evidence import ORIGINAL_LEARNERS

ALL_BUNDLED = "all"
PROBLEM_ID = {"key": "problem", "prop": "value", "default": ALL_BUNDLED}
Options = Callable[[Explorer, str], Mapping[str, str]]  # labels by value, for a problem's id


def read_problem(value: Any) -> str:
    """A problem's id, or none for the seven bundled ones."""
    return "" if value == ALL_BUNDLED else read_text(value)


@dataclass(frozen=True)
class Pick(Control):
    """One option, or up to `most`. Nothing picked means what the placeholder says.

    A value from the address may be no option of this problem: the use case must check it.
    Call `follow_problem` once, on import, if the page has a problem selector.
    """

    options: Options
    most: int = 1
    placeholder: str = ""
    default: str = ""  # of a single pick
    presets: tuple[tuple[str, tuple[str, ...]], ...] = ()  # a label, and the values it stands for

    def read(self, value: Any) -> Any:
        if self.most == 1:
            return read_text(value) or self.default
        presets = dict(self.presets)
        chosen = [
            each for item in read_texts(value, self.most) for each in presets.get(item, [item])
        ]
        return tuple(dict.fromkeys(chosen))

    def field(self, query: Mapping[str, str]) -> Component:
        data, value = self._offer(
            read_problem(query.get("problem")), self._picked(query.get(self.key))
        )
        given: dict[str, Any] = {"id": self.id, "label": self.label, "data": data, "value": value}
        given |= {"size": "xs", "placeholder": self.placeholder, "searchable": True}
        given |= {"nothingFoundMessage": "Nothing found", "clearable": not self.default}
        given |= {"clearButtonProps": {"aria-label": f"Clear {self.label}"}}
        given |= {"comboboxProps": {"width": "max-content", "position": "bottom-start"}}
        if self.most == 1:
            return dmc.Select(allowDeselect=False, className="field", **given)
        return dmc.MultiSelect(maxValues=self.most, className="field wide", **given)

    def follow_problem(self) -> None:
        @callback(
            Output(self.id, "data"),
            Input(PROBLEM_ID, "value"),
            Input("saved-metrics", "data"),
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
        """The options, and as much of the pick as is among them."""
        try:
            labels = self._labels(problem, picked, search)
        except MetricSpaceError:  # the panels say what is wrong with the problem
            labels = {}
        kept = [value for value in picked if value in labels]
        data = [{"value": value, "label": label} for value, label in labels.items()]
        if self.most > 1:
            return data, kept
        usable = [
            *kept,
            *(value for value in (self.default, *labels) if self.default and value in labels),
        ]
        return data, usable[0] if usable else None

    def _refreshed(self, problem: str, value: Any, search: str = "") -> list[dict[str, str]]:
        data, kept = self._offer(problem, self._picked(value), search)
        # Were the value an output, every panel would wait for this callback.
        if (kept or None) != (value or None):
            set_props(self.id, {"value": kept})
        return data


@dataclass(frozen=True)
class ModelPick(Pick):
    """A problem has too many models to send, so the server searches them as the user types."""

    options: Options = lambda explorer, problem: {}
    most: int = 8
    need_predictions: bool = False

    def field(self, query: Mapping[str, str]) -> Component:
        field = super().field(query)
        field.className += " models"  # type: ignore[attr-defined]
        return field

    def follow_problem(self) -> None:
        @callback(
            Output(self.id, "data"),
            Input(PROBLEM_ID, "value"),
            Input(self.id, "searchValue"),
            State(self.id, "value"),
            prevent_initial_call=True,
        )
        def refresh(problem: Any, search: Any, value: Any) -> list[dict[str, str]]:
            typed = "" if ctx.triggered_id == PROBLEM_ID else read_text(search)
            return self._refreshed(read_problem(problem), value, typed)

    def _labels(self, problem: str, picked: Sequence[str], search: str) -> Mapping[str, str]:
        return find_models(current_explorer(), problem, search, picked, self.need_predictions)


def metric_options(explorer: Explorer, problem: str) -> dict[str, str]:
    return {
        metric.id: metric.id if metric.name == metric.id else f"{metric.id} · {metric.name}"
        for metric in explorer.scope(Selection(problem)).available_metrics
    }


def learner_options(explorer: Explorer, problem: str) -> dict[str, str]:
    return {
        learner: learner_label(learner)
        for learner in explorer.scope(Selection(problem)).available_learners
    }


def metrics_pick(key: str, label: str, placeholder: str = "") -> Pick:
    return Pick(key, label, metric_options, most=60, placeholder=placeholder)


METRICS = replace(
    metrics_pick("metrics", "Metrics", "The ten of 2004"),
    presets=(("The ten", TEN), ("All 24", tuple(STANDARD))),
)
LEARNERS = Pick(
    "learners",
    "Learners",
    learner_options,
    most=60,
    placeholder="All",
    presets=(("The original seven", ORIGINAL_LEARNERS),),
)
# The models to show side by side. Curves and Compare share it, so that a link can lead to either.
MODELS = ModelPick("models", "Models", placeholder="Type to search")
for shared in (METRICS, LEARNERS, MODELS):
    shared.follow_problem()
