"""A page as a browser would be sent it, without a browser.

`Screen` stands in for Dash's renderer: it keeps the tree of components, and posts to the callback
endpoint whatever a new component or a changed value sets off. JavaScript does not run.
"""

import base64
import json
import re
from urllib.parse import urlsplit

import numpy as np

MOST_CALLS = 200


class Screen:
    """`client` is a test client of the dashboard's Flask server."""

    def __init__(self, client, address, width=1000):
        self._client, self.address = client, address
        self._root = client.get("/_dash-layout").json
        every = client.get("/_dash-dependencies").json
        self._callbacks = [each for each in every if not each["clientside_function"]]
        self._props = _by_id(self._root)
        self["theme"]["data"], self["width"]["data"] = "light", width
        url = urlsplit(address)
        self.set("address", data={"path": url.path, "query": url.query, "visit": 1})

    def __getitem__(self, component_id):
        """The properties of the component with this id."""
        return self._props[_key(component_id)]

    def set(self, component_id, **props):
        """Change a component, as a user would, and run every callback that follows."""
        waiting = self._apply({_key(component_id): props})
        for _ in range(MOST_CALLS):
            if not waiting:
                return self
            place = next(iter(waiting))
            updates = self._call(self._callbacks[place], waiting.pop(place))
            for follower, changed in self._apply(updates).items():
                waiting.setdefault(follower, []).extend(changed)
        raise TimeoutError(f"{self.address} never came to rest.")

    def text(self, component_id="page"):
        return " ".join("".join(_texts(self[component_id].get("children"))).split())

    def in_sight(self):
        """The properties of the components in sight."""
        return list(_components(self._root, hidden=False))

    def with_class(self, name):
        """Of those, the ones that have this class."""
        return [each for each in self.in_sight() if name in (each.get("className") or "").split()]

    def buttons(self):
        """Of those, the ones whose click is sent to the server."""
        inputs = _flat(self._resolve([each for call in self._callbacks for each in call["inputs"]]))
        heard = [each["id"] for each in inputs if each["property"] == "n_clicks"]
        return [
            each for each in self.in_sight() if each.get("id") in heard and not each.get("disabled")
        ]

    def panels(self):
        """The ids of the panels in sight. A leading one that is unavailable hides the rest."""
        ids = []
        for props in self.with_class("panel"):
            ids.append(props["id"])
            if {"leads", "unavailable"} <= set(props["className"].split()):
                break
        return ids

    def each_tab(self, but=None):
        """Open the page's tabs in turn, or stay as it is if it has none."""
        if not self.with_class("tabs"):
            yield self
        for tabs in self.with_class("tabs"):
            for panel in tabs["children"][1:]:
                if panel["props"]["value"] != but:
                    yield self.set(tabs["id"], value=panel["props"]["value"])

    def traces(self, panel):
        """The data of a panel's figure, with Plotly's packed arrays as lists."""
        figures = (props.get("figure", {}) for props in _components(self[panel]["children"]))
        return [_unpacked(trace) for figure in figures for trace in figure.get("data", [])]

    def download(self, button_id):
        """The text of the file that a click on this button sends."""
        self["download"]["data"] = None
        return self.set(button_id, n_clicks=1)["download"]["data"]["content"]

    def half_wired(self):
        """What the callbacks that this page can set off need, and do not find on it."""
        missing = []
        for callback in self._callbacks:
            inputs, state, outputs = (
                [_key(each["id"]) for each in _flat(self._resolve(wanted))]
                for wanted in (callback["inputs"], callback["state"], _outputs(callback))
            )
            if set(outputs) <= set(self._props) and set(inputs) & set(self._props):
                missing += [key for key in inputs + state if key not in self._props]
        return missing

    def _apply(self, updates):
        """Store new values. Returns the callbacks that they set off, each with what changed."""
        if not updates:  # most calls belong to another page
            return {}
        changed, mounted = set(), set()
        for key, props in updates.items():
            self._props.get(key, {}).update(props)
            changed |= {f"{key}.{name}" for name in props}
            mounted |= set(_by_id(props.get("children")))
        self._props = _by_id(self._root)
        due = {}
        for place, callback in enumerate(self._callbacks):
            inputs = list(self._wires(callback["inputs"]))
            causes = [name for key, prop in inputs if (name := f"{key}.{prop}") in changed]
            is_new = mounted and any(
                key in mounted for key, _ in [*inputs, *self._wires(_outputs(callback))]
            )
            if causes or (is_new and not callback["prevent_initial_call"]):
                due[place] = causes
        return due

    def _call(self, callback, changed):
        inputs, state, outputs = map(
            self._resolve, (callback["inputs"], callback["state"], _outputs(callback))
        )
        if any(_key(each["id"]) not in self._props for each in _flat([*inputs, *state, *outputs])):
            return {}  # it belongs to another page
        for each in _flat([*inputs, *state]):
            each["value"] = self[each["id"]].get(each["property"])
        is_single = len(outputs) == 1 and not callback["output"].startswith("..")
        request = {"inputs": inputs, "state": state, "changedPropIds": changed}
        request |= {"output": callback["output"], "outputs": outputs[0] if is_single else outputs}
        response = self._client.post("/_dash-update-component", json=request)
        assert response.status_code in (200, 204), response.text
        answer = response.json if response.status_code == 200 else {}
        outputs, others = answer.get("response", {}), answer.get("sideUpdate", {})
        if re.search(r'"className":"\w+ pending"', response.text):  # its timer would ask again
            return self._call(callback, changed)
        return {key: others.get(key, {}) | outputs.get(key, {}) for key in outputs | others}

    def _wires(self, dependencies):
        """Each dependency's key and property. Only a pattern is parsed, which is slow."""
        for each in dependencies:
            if '["ALL"]' in each["id"]:
                for one in _flat(self._resolve([each])):
                    yield _key(one["id"]), each["property"]
            else:
                yield each["id"], each["property"]

    def _resolve(self, dependencies):
        """Each dependency with its id, or for a pattern the list of those that match it."""
        resolved = []
        for each in dependencies:
            wanted = json.loads(each["id"]) if each["id"].startswith("{") else each["id"]
            if isinstance(wanted, dict) and ["ALL"] in wanted.values():
                ids = [props["id"] for props in self._props.values()]
                resolved.append([each | {"id": one} for one in ids if _matches(one, wanted)])
            else:
                resolved.append(each | {"id": wanted})
        return resolved


def _outputs(callback):
    names = [] if callback.get("no_output") else callback["output"].strip(".").split("...")
    pairs = (name.rsplit(".", 1) for name in names)
    return [{"id": key.replace("\\.", "."), "property": prop} for key, prop in pairs]


def _key(component_id):
    if isinstance(component_id, str):
        return component_id
    return json.dumps(component_id, sort_keys=True, separators=(",", ":"))


def _matches(component_id, pattern):
    return (
        isinstance(component_id, dict)
        and component_id.keys() == pattern.keys()
        and all(value in (["ALL"], component_id[key]) for key, value in pattern.items())
    )


def _flat(items):
    return [each for item in items for each in (item if isinstance(item, list) else [item])]


def _components(node, hidden=True):
    if isinstance(node, list):
        for child in node:
            yield from _components(child, hidden)
    elif isinstance(node, dict) and (hidden or _is_in_sight(node)):
        yield node["props"]
        yield from _components(node["props"].get("children") if hidden else _shown(node), hidden)


def _is_in_sight(node):
    props = node["props"]
    is_closed = node["type"] == "Modal" and not props.get("opened")
    return not (props.get("hidden") or props.get("display") == "none" or is_closed)


def _shown(node):
    """A component's children, but for the tabs that are closed."""
    children = node["props"].get("children")
    if node["type"] != "Tabs":
        return children
    opened = node["props"]["value"]
    return [each for each in children if each["props"].get("value", opened) == opened]


def _by_id(node):
    return {_key(props["id"]): props for props in _components(node) if "id" in props}


def _texts(node):
    if isinstance(node, list):
        for child in node:
            yield from _texts(child)
    elif isinstance(node, dict):
        if _is_in_sight(node):
            gap = "" if node["type"] in ("A", "Abbr", "B", "Span", "Wbr") else " "
            yield from (gap, *_texts(_shown(node)), gap)
    elif node is not None:
        yield str(node)


def _unpacked(value):
    if not isinstance(value, dict):
        return value
    if "bdata" not in value:
        return {key: _unpacked(each) for key, each in value.items()}
    shape = [int(length) for length in value.get("shape", "-1").split(",")]
    return np.frombuffer(base64.b64decode(value["bdata"]), value["dtype"]).reshape(shape).tolist()
