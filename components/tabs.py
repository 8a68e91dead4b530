"""Tabs for a page's further panels, which are computed only when their tab is opened."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import dash_mantine_components as dmc
from dash import html
from dash.development.base_component import Component

from components.controls import Control, read_text


@dataclass(frozen=True)
class Tab:
    """One tab. Pass it to each of its panels, and to `TABS.holding` with their cards."""

    key: str  # its name in the address
    label: str


@dataclass(frozen=True)
class Tabs(Control):
    def read(self, value: Any) -> str:
        return read_text(value)

    def field(self, query: Mapping[str, str]) -> Component:
        return self.holding(query, {})

    def holding(
        self, query: Mapping[str, str], cards: Mapping[Tab, Sequence[Any]], first: Tab | None = None
    ) -> Component:
        """Open the tab that the address names, or else the one given as first, or the leftmost."""
        keys = [tab.key for tab in cards]
        opened = self.of(query) if self.of(query) in keys else first.key if first else keys[0]
        labels = dmc.TabsList([dmc.TabsTab(tab.label, value=tab.key) for tab in cards])
        panels = (
            dmc.TabsPanel(html.Div(list(own), className="cards"), value=tab.key)
            for tab, own in cards.items()
        )
        return dmc.Tabs([labels, *panels], id=self.id, value=opened, className="tabs")


TABS = Tabs("tab", "Tab")
