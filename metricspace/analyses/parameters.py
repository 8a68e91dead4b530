"""The base class of an analysis's parameters, which validates them for every interface."""

import re
from collections.abc import Collection, Iterable
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
)

from metricspace.errors import InputError
from metricspace.wording import listed, quoted


class Parameters(BaseModel):
    """Frozen, validated parameters. A bad value raises `InputError`.

    The docstring under a field becomes its description in the OpenAPI document.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    def __init__(self, /, **given: Any) -> None:
        try:
            super().__init__(**given)
        except ValidationError as error:
            raise input_error(error) from None


def input_error(error: ValidationError) -> InputError:
    """Turn Pydantic's first error into a sentence that names the parameter and its value."""
    first = error.errors()[0]
    if isinstance(cause := first.get("ctx", {}).get("error"), InputError):
        return cause
    name = first["loc"][0] if first["loc"] else "The input"
    if first["type"] == "missing":
        return InputError(f"The parameter {quoted(name)} is required.")
    if first["type"] == "extra_forbidden":
        return InputError(f"There is no parameter {quoted(name)}.")
    if not first["msg"].startswith("Input should "):
        return InputError(f"{name} is not valid. {first['msg']}.")
    rule = first["msg"].removeprefix("Input should ").partition(", unable")[0]
    rule = re.sub(r"greater than or equal to (\S+)", r"\1 or more", rule).replace("valid ", "")
    return InputError(f"{name} must {rule}, not {quoted(first['input'])}.")


def one_of(choices: Collection[str]) -> Any:
    """Limit a text field to these choices, as in `Annotated[str, one_of(METHODS)]`."""

    def check(value: str, info: ValidationInfo) -> str:
        if value not in choices:
            raise InputError(
                f"There is no {info.field_name} {quoted(value)}. Choose from {listed(choices)}."
            )
        return value

    field = Field(json_schema_extra={"enum": list(choices)})
    field.metadata.append(AfterValidator(check))
    return field


def as_names(given: object) -> tuple[str, ...]:
    """Turn None, one name or several into a tuple of names."""
    if given is None:
        return ()
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(map(str, given)) if is_several else (str(given),)  # type: ignore[call-overload]


Names = Annotated[tuple[str, ...], BeforeValidator(as_names)]
