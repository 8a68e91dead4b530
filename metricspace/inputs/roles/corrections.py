"""A role for each column, as the Upload page shows them and lets the user correct them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.questions import Question
from metricspace.inputs.roles.reading import SINGLE_ROLES, Output, Reading

ROLES = {
    "score": "A model's scores",
    "label": "The label",
    "id": "The row's id",
    "split": "The split",
    "fold": "The fold",
    "group": "The group",
    "model": "Model name",
    "weight": "Sample weights",
    "slice": "To slice by",
    "ignore": "Not used",
}
_MEANINGS = {
    "label": "The true class",
    "id": "Matches rows across files",
    "split": "Validation or test",
    "fold": "Cross-validation fold",
    "group": "Its rows are kept together",
    "model": "One model for each name",
    "weight": "Used in every metric",
    "slice": "Stored with the problem",
}


@dataclass(frozen=True)
class ColumnRole:
    name: str
    role: str  # a key of ROLES, or "unknown" while a question is open
    meaning: str = ""


def describe_columns(reading: Reading) -> list[ColumnRole]:
    """Each column's role, as far as the file has been understood."""
    roles, error = reading.roles, reading.error
    by_column = {name: ("unknown", "") for name in roles.free if error and not reading.outputs}
    by_column |= dict.fromkeys(roles.slices, ("slice", _MEANINGS["slice"]))
    by_column |= dict.fromkeys(roles.settings, ("model", "One model for each value"))
    keys = {roles.index: "Row numbers", roles.key: "Pairs the models' rows"}
    keys[roles.repeat] = "Repeats of cross-validation"
    by_column |= {name: ("ignore", meaning) for name, meaning in keys.items() if name}
    for output in reading.outputs:
        for form in filter(None, (output, output.fallback)):
            by_column |= {name: ("score", meaning) for name, meaning in _meanings(form).items()}
    by_column |= {
        name: (role, _MEANINGS[role]) for role in SINGLE_ROLES if (name := getattr(roles, role))
    }
    if isinstance(error, Question) and error.option in ("label", "weight"):
        by_column |= dict.fromkeys(error.choices, ("unknown", ""))
    return [ColumnRole(name, *by_column.get(name, ("ignore", ""))) for name in reading.table.names]


def _meanings(output: Output) -> dict[str, str]:
    if output.label:
        confidence = dict.fromkeys(output.scores, "Confidence in the predicted class")
        return {output.label: "The predicted class"} | confidence
    if not output.classes:
        return dict.fromkeys(output.scores, "Higher means positive")
    pairs = zip(output.scores, output.classes, strict=True)
    return {column: f"For the class {name}" if name else "" for column, name in pairs}


def corrected(
    corrections: Mapping[str, str], scores: list[str], column: str, role: str
) -> dict[str, str]:
    """Add one correction to the others. `scores` are the columns read as scores so far."""
    kept = dict(corrections)
    if role == "score":
        # Once one column is named as a model, only named ones are.
        kept |= dict.fromkeys(scores, "score")
    elif role in SINGLE_ROLES:
        kept = {other: its_role for other, its_role in kept.items() if its_role != role}
    return kept | {column: role}


def with_corrections(options: ReadingOptions, corrections: Mapping[str, str]) -> ReadingOptions:
    changes: dict[str, Any] = {
        role: column for column, role in corrections.items() if role in SINGLE_ROLES
    }
    for role in ("score", "slice", "ignore"):
        changes[role] = tuple(column for column in corrections if corrections[column] == role)
    return replace(options, **changes)
