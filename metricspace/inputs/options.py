"""The options for reading a prediction file. Flags, form fields and keywords all come from here."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from metricspace.errors import InputError
from metricspace.inputs.typed import typed_number
from metricspace.wording import listed, listing, quoted

# The command imports this module to build its flags, so NumPy and pydantic wait until needed.
if TYPE_CHECKING:
    from metricspace.metrics.ranking import Rules

Columns = tuple[str, ...]
_EXPECTED = {bool: "true or false", float | None: "a number"}


def _option(description: str, metavar: str | None = "COL", default: object = None) -> Any:
    return field(default=default, metadata={"help": description, "metavar": metavar})


@dataclass(frozen=True, init=False)
class ReadingOptions:
    label: str | None = _option("The column of true classes.")
    score: tuple[str, ...] = _option(
        "A column of a model's scores or predicted labels. Repeatable.", default=()
    )
    positive: str | None = _option(
        "The positive class. Among three or more, it is scored against the rest.", "VALUE"
    )
    classes: tuple[str, ...] = _option(
        "The classes of numbered columns or of a vector, in order and separated by commas.",
        "NAMES",
        default=(),
    )
    id: str | None = _option("The column of row ids.")
    group: str | None = _option("The column of groups whose rows stay together, such as patients.")
    fold: str | None = _option("The column of cross-validation folds.")
    split: str | None = _option("The column that says train, validation or test.")
    model: str | None = _option("In a long table, the column of model names.")
    weight: str | None = _option("The column of sample weights.")
    slice: tuple[str, ...] = _option(
        "A column to slice by, or text to show beside the rows. Repeatable.", default=()
    )
    ignore: tuple[str, ...] = _option("A column to leave out. Repeatable.", default=())
    sheet: str | None = _option("The sheet of a workbook.", "NAME")
    drop_missing: bool = _option("Drop rows without a label or a score.", None, default=False)
    same_rows: bool = _option(
        "Confirm that a file without labels has the problem's rows, in the same order.",
        None,
        default=False,
    )
    threshold: float | None = _option("Predict positive when score ≥ T. Default: 0.5.", "T")
    top: float | None = _option("The top fraction of rows for lift. Default: 0.25.", "FRACTION")
    prevalence: float | None = _option(
        "The prevalence of the positive class in deployment, such as 0.02.", "SHARE"
    )

    def __init__(self, **given: object) -> None:
        for name, value in given.items():
            if name not in OPTIONS:
                raise InputError(f"{quoted(name)} is not an option. Use {listing([*OPTIONS])}.")
            if value is not None:
                object.__setattr__(self, name, _validated(name, value))
        if self.prevalence is not None and not 0 < self.prevalence < 1:
            raise InputError(
                "The prevalence must be a share above 0 and below 1, such as 0.02 for 2%, "
                f"not {self.prevalence:g}."
            )

    @property
    def rules(self) -> "Rules":
        from metricspace.metrics.ranking import Rules

        return Rules(self.threshold, Rules.top if self.top is None else self.top)

    @classmethod
    def from_fields(cls, form: Mapping[str, Sequence[str]]) -> "ReadingOptions":
        """Build the options from a form's fields, skipping blanks and other fields."""
        given = {}
        for name, option in OPTIONS.items():
            spellings = dict.fromkeys([name.replace("_", "-"), name])
            values = [value for spelling in spellings for value in form.get(spelling, ())]
            if values := [value for value in values if value.strip()]:
                given[name] = values if option.type == Columns else values[-1]
        return cls(**given)


OPTIONS = {option.name: option for option in fields(ReadingOptions)}
NO_OPTIONS = ReadingOptions()


def _validated(name: str, value: object) -> object:
    from pydantic import TypeAdapter

    kind: Any = OPTIONS[name].type
    several = value if isinstance(value, Iterable) and not isinstance(value, str) else None
    if name == "classes":
        return _class_list(list(map(str, [value] if several is None else several)))
    if kind == Columns:
        return tuple(dict.fromkeys(map(str, [value] if several is None else several)))
    try:
        if kind == float | None and isinstance(value, str):
            return typed_number(value)
        text = str(value) if several is None else value  # a class may be 1 or True, and a column 0
        return TypeAdapter(kind).validate_python(text if kind == str | None else str(text).strip())
    except ValueError:
        expected = _EXPECTED.get(kind, "a single value")
        raise InputError(f"{name} must be {expected}, not {quoted(value)}.") from None


def _class_list(given: list[str]) -> tuple[str, ...]:
    """Read classes from one comma-separated value, or from one value per class."""
    if len(given) == 1:
        given = next(csv.reader([" ".join(given[0].split())], skipinitialspace=True))
    classes = tuple(name.strip() for name in given)
    if classes and (len(set(classes) - {""}) < len(classes) or len(classes) < 2):
        raise InputError(f"classes must list two or more, each once, not {listed(classes)}.")
    return classes
