"""Bring a problem's stored description from formats 1 and 2 to format 3."""

import re
from collections.abc import Mapping
from typing import Any

_DROPPED_FIELDS = ("unanswered_weights", "declined_weights")
_WEIGHTS_WARNING = re.compile(
    r"Weights are not supported yet, .*?: (.*) was not used\."  # format 1
    r"|Every score is unweighted, though (.*) may hold weights\. Say whether .*"  # format 2
)


def upgrade_problem(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Drop the open questions about sample weights, and reword the warnings that asked them."""
    kept = {key: value for key, value in fields.items() if key not in _DROPPED_FIELDS}
    return kept | {"warnings": [_reworded(warning) for warning in fields["warnings"]]}


def _reworded(warning: str) -> str:
    if match := _WEIGHTS_WARNING.fullmatch(warning):
        columns = match[1] or match[2]
        return f"When this problem was added, {columns} was not read as sample weights."
    return warning
