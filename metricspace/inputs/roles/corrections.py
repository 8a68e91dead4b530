"""A role for each column, as the Upload page shows them and lets the user correct them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from metricspace.inputs.formats.table import Table
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.roles.model_columns import ModelColumn
from metricspace.inputs.roles.multiclass.model import ClassModel
from metricspace.inputs.roles.roles import SINGLE_ROLES, Roles

ROLES = {
    "score": "A model's scores",
    "label": "The label",
    "id": "The row's id",
    "split": "The split",
    "fold": "The fold",
    "group": "The group",
    "model": "The model's name",
    "weight": "The weight",
    "slice": "To slice by",
    "ignore": "Not used",
}
_MEANINGS = {
    "label": "The true class",
    "id": "Matches up files",
    "split": "Validation or test",
    "fold": "Of cross-validation",
    "group": "Its rows are kept together",
    "model": "One model for each name",
    "weight": "How many rows it stands for",
    "slice": "Kept with the problem",
    "score": "Higher means positive",
    "complement": "For the other class: turned round",
    "confidence": "Confidence in the predicted class",
    "class": "The predicted class",
}


@dataclass(frozen=True)
class ColumnRole:
    name: str
    role: str  # a key of ROLES, or "unknown" while a question is open
    meaning: str = ""


def describe_columns(
    table: Table, roles: Roles | None, models: Sequence[ModelColumn | ClassModel] | None
) -> list[ColumnRole]:
    """As far as the file has been understood."""
    if roles is None:
        return [ColumnRole(name, "unknown") for name in table.names]
    found = {name: ("unknown", "") for name in roles.free if models is None}
    found |= dict.fromkeys(roles.weights, ("ignore", "Looks like weights"))
    found |= dict.fromkeys(roles.slices, ("slice", _MEANINGS["slice"]))
    if roles.index:
        found[roles.index] = "ignore", "Row numbers"
    if roles.key:
        found[roles.key] = "ignore", "Pairs the models' rows"
    found |= dict.fromkeys(roles.settings, ("model", "One model for each value"))
    single = [model for model in models or () if isinstance(model, ModelColumn)]
    for model in single:
        found |= dict.fromkeys(model.companions, ("ignore", f"Goes with {model.column}"))
    found |= {model.column: ("score", _MEANINGS[model.holds]) for model in single}
    for each in (f for model in models or () if isinstance(model, ClassModel) for f in model.forms):
        found |= {
            column: ("score", f"For the class {name}") for name, column in each.by_class.items()
        }
        found[each.called] = "score", _MEANINGS["class"]
        found[each.confidence] = "score", _MEANINGS["confidence"]
    found |= {
        name: (role, _MEANINGS[role]) for role in SINGLE_ROLES if (name := getattr(roles, role))
    }
    return [ColumnRole(name, *found.get(name, ("ignore", ""))) for name in table.names]


def corrected(
    corrections: Mapping[str, str], scores: list[str], column: str, role: str
) -> dict[str, str]:
    """The corrections with one more. `scores` are the columns read as scores until now."""
    kept = dict(corrections)
    if role == "score":
        # Once one column is named as a model, only named ones are.
        kept |= dict.fromkeys(scores, "score")
    elif role in SINGLE_ROLES:
        kept = {other: its_role for other, its_role in kept.items() if its_role != role}
    return kept | {column: role}


def with_corrections(options: ReadingOptions, corrections: Mapping[str, str]) -> ReadingOptions:
    told: dict[str, Any] = {
        role: column for column, role in corrections.items() if role in SINGLE_ROLES
    }
    for role in ("score", "slice", "ignore"):
        told[role] = tuple(column for column in corrections if corrections[column] == role)
    return replace(options, **told)
