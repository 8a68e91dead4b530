"""Give a retrained model a version, so that it does not share the name of the old one."""

import re

from metricspace.problems.records import Predictions, Problem
from metricspace.wording import listed
from metricspace.workspace.explorer import Explorer


class ModelVersions:
    """The names that a problem's models have, such as "xgb" and "xgb v2"."""

    def __init__(self, explorer: Explorer, problem: Problem | None) -> None:
        self._catalog = explorer.catalog
        self._renamed: list[str] = []
        self._problem_id = problem.id if problem else ""
        self._names = set(explorer.catalog.table(problem.id).models["name"]) if problem else set()

    def name_for(self, name: str, predictions: Predictions) -> str:
        """Name the stored version that has these predictions, or else the next version."""
        if name not in self._names:
            return name
        pattern = re.compile(re.escape(name) + r"(?: v(\d{1,9}))?")
        versions = {
            stored: int(match[1] or 1)
            for stored in self._names
            if (match := pattern.fullmatch(stored))
        }
        if same := self._catalog.names_with(self._problem_id, predictions) & versions.keys():
            return min(same)
        self._renamed.append(f"{name} v{max(versions.values()) + 1}")
        return self._renamed[-1]

    @property
    def notices(self) -> list[str]:
        text = f"Added as {listed(self._renamed)}, because an earlier model has the same name."
        return [text] if self._renamed else []
