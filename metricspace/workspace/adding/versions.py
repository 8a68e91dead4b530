"""Give a retrained model a version, so that it does not share the name of the old one."""

import re
from collections import defaultdict

import numpy as np

from metricspace.problems.records import Predictions, Problem
from metricspace.wording import listed
from metricspace.workspace.explorer import Explorer


class ModelVersions:
    """The names that a problem's models have, such as "xgb" and "xgb v2"."""

    def __init__(self, explorer: Explorer, problem: Problem | None) -> None:
        self._catalog = explorer.catalog
        self._renamed: list[str] = []
        self._ids: dict[str, list[str]] = defaultdict(list)
        if problem:
            for model_id, name in explorer.catalog.table(problem.id).models["name"].items():
                self._ids[name].append(str(model_id))

    def name_for(self, name: str, predictions: Predictions) -> str:
        """Name the stored version that has these predictions, or else the next version."""
        if name not in self._ids:
            return name
        pattern = re.compile(re.escape(name) + r"(?: v(\d{1,9}))?")
        versions = {
            stored: int(match[1] or 1)
            for stored in self._ids
            if (match := pattern.fullmatch(stored))
        }
        for stored in versions:
            if any(self._has(model_id, predictions) for model_id in self._ids[stored]):
                return stored
        self._renamed.append(f"{name} v{max(versions.values()) + 1}")
        return self._renamed[-1]

    @property
    def notices(self) -> list[str]:
        text = f"Added as {listed(self._renamed)}, because an earlier model has the same name."
        return [text] if self._renamed else []

    def _has(self, model_id: str, predictions: Predictions) -> bool:
        stored = self._catalog.predictions(model_id) or {}
        return stored.keys() == predictions.keys() and all(
            np.array_equal(stored[split], scores, equal_nan=True)
            for split, scores in predictions.items()
        )
