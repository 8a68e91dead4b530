"""Asks the server what a browser would, without the cost of a browser."""

import json
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx

from components.polling import POLL_MILLISECONDS
from components.shell import NAVIGATION
from components.tabs import TABS

PATHS = [path for paths in NAVIGATION.values() for path in paths]


class Visitor:
    def __init__(self, client: httpx.Client, until: threading.Event | None = None) -> None:
        """Given `until`, it asks side by side, and stops polling at that event."""
        self.client, self._until = client, until
        self.answers: list[tuple[float, int]] = []  # seconds and bytes
        self._callbacks = [
            each
            for each in client.get("/_dash-dependencies").json()
            if not each["clientside_function"]
            and '["ALL"]' not in json.dumps(each).replace("\\", "")
        ]
        self._props: dict[str, dict[str, Any]] = {}

    def open(self, path: str, query: str = "") -> list[float]:
        """The seconds that each of the page's answers took."""
        address = {"path": path, "query": query, "visit": 1}
        self._props = {"page": {}, "catalog-changed": {}, "address": {"data": address}}
        self._props |= {"theme": {"data": "light"}, "width": {"data": 1040}}
        (router,) = (each for each in self._callbacks if each["output"] == "page.children")
        first = len(self.answers)
        self._props |= dict(_components(self._call(router, "address.data").json()))
        initial = [each for each in self._applicable() if not each["prevent_initial_call"]]
        with ThreadPoolExecutor(len(initial) + 1 if self._until else 1) as pool:
            list(pool.map(self._call, initial))
        return [seconds for seconds, _ in self.answers[first:]]

    def select(self, key: str, value: Any) -> list[float]:
        name = next(name for name in self._props if f'"key":"{key}"' in name)
        prop = json.loads(name)["prop"]
        self._props[name][prop] = value
        first = len(self.answers)
        for each in self._applicable():
            if any(given["id"] == name for given in each["inputs"]):
                self._call(each, f"{name}.{prop}")
        return [seconds for seconds, _ in self.answers[first:]]

    def open_other_tabs(self) -> None:
        for name, props in self._props.items():
            if f'"key":"{TABS.key}"' in name:
                keys = {panel["props"]["value"] for panel in props["children"][1:]}
                for key in sorted(keys - {props["value"]}):
                    self.select(TABS.key, key)

    def _applicable(self) -> Iterator[dict[str, Any]]:
        for each in self._callbacks:
            needed = [*each["inputs"], *each["state"], *_outputs(each)]
            if all(part["id"] in self._props for part in needed):
                yield each

    def _call(self, callback: dict[str, Any], changed: str = "") -> httpx.Response:
        def filled(parts: list[dict[str, str]]) -> list[dict[str, Any]]:
            return [
                {
                    "id": json.loads(part["id"]) if part["id"].startswith("{") else part["id"],
                    "property": part["property"],
                    "value": self._props[part["id"]].get(part["property"]),
                }
                for part in parts
            ]

        outputs = [{"id": o["id"], "property": o["property"]} for o in filled(_outputs(callback))]
        body = {
            "output": callback["output"],
            "outputs": outputs[0]
            if len(outputs) == 1 and ".." not in callback["output"]
            else outputs,
            "inputs": filled(callback["inputs"]),
            "state": filled(callback["state"]),
            "changedPropIds": [changed] if changed else [],
        }
        start = time.perf_counter()
        answer = self._post(body)
        self.answers.append((time.perf_counter() - start, len(answer.content)))
        if b"Something went wrong" in answer.content:
            raise RuntimeError(f"{callback['output']} failed.")
        return answer

    def _post(self, body: dict[str, Any]) -> httpx.Response:
        """Send a callback, and again for as long as its answer asks to be polled."""
        while True:
            answer = self.client.post("/_dash-update-component", json=body).raise_for_status()
            if b'-poll":{"max_intervals"' not in answer.content:
                return answer
            if (self._until or threading.Event()).wait(POLL_MILLISECONDS / 1000):
                return answer


def _outputs(callback: dict[str, Any]) -> list[dict[str, str]]:
    if callback.get("no_output"):
        return []
    parts = (each.rpartition(".") for each in callback["output"].strip(".").split("..."))
    return [{"id": name, "property": prop} for name, _, prop in parts]


def _components(tree: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(tree, dict) and (name := tree.get("props", {}).get("id")):
        as_text = json.dumps(name, sort_keys=True, separators=(",", ":"))
        yield name if isinstance(name, str) else as_text, tree["props"]
    branches = tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ()
    for branch in branches:
        yield from _components(branch)
