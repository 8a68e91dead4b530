"""Controls whose values are kept in the URL. Each validates the value that it reads back."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite
from typing import Any, ClassVar
from urllib.parse import unquote

import dash_mantine_components as dmc
from dash import ALL, ClientsideFunction, Input, State, clientside_callback, dcc, html
from dash.development.base_component import Component

from components.widgets import attributes
from metricspace.errors import InputError
from metricspace.inputs.typed import typed_number
from metricspace.wording import quoted

LONGEST_TEXT = 500


@dataclass(frozen=True)
class Control(ABC):
    key: str  # its name in the address; equal keys and defaults make one control to Dash
    label: str
    prop: ClassVar[str] = "value"

    @abstractmethod
    def read(self, value: Any) -> Any:
        """Validate a value from the URL or the browser. Return the default if it is unusable."""

    @abstractmethod
    def field(self, query: Mapping[str, str]) -> Component: ...

    @property
    def id(self) -> dict[str, str]:
        # assets/address.js leaves a value out of the address while it is the default.
        default = self.read(None)
        text = ",".join(default) if isinstance(default, tuple) else str(default)
        return {"key": self.key, "prop": self.prop, "default": text}

    @property
    def input(self) -> Input:
        return Input(self.id, self.prop)

    @property
    def state(self) -> State:
        return State(self.id, self.prop)

    def of(self, query: Mapping[str, str]) -> Any:
        return self.read(query.get(self.key))


@dataclass(frozen=True)
class Choice(Control):
    """One of a few fixed options, by default the first."""

    options: Mapping[str, str]  # labels by value
    dropdown: bool = False

    def read(self, value: Any) -> str:
        return (
            value if isinstance(value, str) and value in self.options else next(iter(self.options))
        )

    @property
    def data(self) -> list[dict[str, str]]:
        return [{"value": value, "label": label} for value, label in self.options.items()]

    def field(self, query: Mapping[str, str]) -> Component:
        given: dict[str, Any] = {"id": self.id, "value": self.of(query), "size": "xs"}
        given["data"] = self.data
        if self.dropdown:
            return dmc.Select(label=self.label, allowDeselect=False, className="field", **given)
        return _labelled(
            self.label, dmc.SegmentedControl(**given, **attributes(aria_label=self.label))
        )


@dataclass(frozen=True)
class Switch(Control):
    default: bool = False
    prop: ClassVar[str] = "checked"

    def read(self, value: Any) -> bool:
        return {"true": True, "false": False}.get(str(value).lower(), self.default)

    def field(self, query: Mapping[str, str]) -> Component:
        checked = self.of(query)
        return dmc.Switch(
            id=self.id, label=self.label, checked=checked, size="xs", className="switch"
        )


@dataclass(frozen=True)
class Number(Control):
    low: float
    high: float
    step: float
    default: float
    slider: bool = True

    def read(self, value: Any) -> float:
        try:
            given = float(value)
        except (TypeError, ValueError, OverflowError):
            return self.default
        return min(max(given, self.low), self.high) if isfinite(given) else self.default

    def field(self, query: Mapping[str, str]) -> Component:
        given: dict[str, Any] = {"id": self.id, "value": self.of(query), "step": self.step}
        given |= {"min": self.low, "max": self.high}
        if self.slider:
            return _labelled(
                self.label, dmc.Slider(thumbLabel=self.label, size="sm", **given), "slider"
            )
        return dmc.NumberInput(
            label=self.label, size="xs", debounce=400, className="field", **given
        )


@dataclass(frozen=True)
class Typed(Control):
    """A text field for a number. `number` parses it, and rejects ambiguous text."""

    default: str = ""
    placeholder: str = ""

    def read(self, value: Any) -> str:
        return self.default if value is None else read_text(str(value)).strip()

    def field(self, query: Mapping[str, str]) -> Component:
        given: dict[str, Any] = {
            "label": self.label,
            "value": self.of(query),
            "placeholder": self.placeholder,
        }
        return dmc.TextInput(id=self.id, size="xs", debounce=500, className="field", **given)

    def number(self, text: str) -> float:
        try:
            return typed_number(text)
        except ValueError:
            given = f", not {quoted(text)}" if text else ""
            raise InputError(f"“{self.label}” needs a number{given}.") from None


@dataclass(frozen=True)
class Given(Control):
    """A hidden control for a value from the URL's path, such as a model's id."""

    label: str = ""
    prop: ClassVar[str] = "data"

    def read(self, value: Any) -> str:
        return read_text(value)

    def field(self, query: Mapping[str, str]) -> Component:
        return dcc.Store(self.id, data=self.of(query))


@dataclass(frozen=True)
class Noted(Given):
    """A hidden control that is kept in the URL, so that Back or a reload restores it."""

    prop: ClassVar[str] = "value"

    def field(self, query: Mapping[str, str]) -> Component:
        return html.Data(id=self.id, value=self.of(query), hidden=True)


def read_text(value: Any) -> str:
    return value[:LONGEST_TEXT] if isinstance(value, str) else ""


def read_texts(value: Any, most: int) -> tuple[str, ...]:
    """Read distinct texts from a list, or from its URL form: comma-separated and escaped."""
    items = [unquote(item) for item in value.split(",")] if isinstance(value, str) else value
    texts = map(read_text, items) if isinstance(items, list | tuple) else ()
    return tuple(dict.fromkeys(filter(None, texts)))[:most]


def _labelled(label: str, control: Component, kind: str = "") -> Component:
    return html.Div([html.Span(label, className="label"), control], className=f"labelled {kind}")


clientside_callback(
    ClientsideFunction("address", "write"),
    *(Input({"key": ALL, "prop": prop, "default": ALL}, prop) for prop in ("value", "checked")),
    prevent_initial_call=True,
)
