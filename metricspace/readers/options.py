"""What a user can say about a prediction file. The page, the CLI and the API all fill this in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from metricspace.errors import InputError
from metricspace.metrics.ranking import Rules
from metricspace.wording import quoted

_SWITCH = {"true": True, "1": True, "yes": True, "on": True}
_SWITCH |= {"false": False, "0": False, "no": False, "off": False}


@dataclass(frozen=True)
class ReadingOptions:
    label: str | None = None
    score: tuple[str, ...] = ()
    positive: str | None = None
    id: str | None = None
    group: str | None = None
    fold: str | None = None
    split: str | None = None
    model: str | None = None  # the column of model names in a long table
    ignore: tuple[str, ...] = ()
    sheet: str | None = None
    drop_missing: bool = False
    threshold: float | None = None
    top: float | None = None

    @property
    def rules(self) -> Rules:
        return Rules(self.threshold, Rules.top if self.top is None else self.top)

    @classmethod
    def from_fields(cls, form: Mapping[str, Sequence[str]]) -> "ReadingOptions":
        """From a form's fields, each a list of values. Other fields and blanks are passed over."""
        options: dict[str, Any] = {}
        for name in (field.name for field in fields(cls)):
            given = [*form.get(name.replace("_", "-"), ()), *form.get(name, ())]
            values = [value for value in given if value.strip()]
            if values:
                options[name] = _parse_field(name, values)
        return cls(**options)


NO_OPTIONS = ReadingOptions()


def _parse_field(name: str, values: list[str]) -> object:
    if name in ("score", "ignore"):
        return tuple(dict.fromkeys(values))
    value = values[-1]
    try:
        if name == "drop_missing":
            return _SWITCH[value.strip().lower()]
        return float(value) if name in ("threshold", "top") else value
    except KeyError:
        raise InputError(f"{name} must be true or false, not {quoted(value)}.") from None
    except ValueError:
        raise InputError(f"{name} must be a number, not {quoted(value)}.") from None
