"""Route decorators that validate the query and describe the route in the OpenAPI document."""

from collections.abc import Callable
from typing import Any

from flask import Response
from pydantic import BaseModel, Field, ValidationError
from spectree import Response as Responses
from spectree import SecurityScheme, SpecTree
from spectree.models import SecureType, SecuritySchemeData

from metricspace.analyses.parameters import input_error
from metricspace.version import __version__

CSV = "text/csv"
PATH_VARIABLES = {
    "problem": "A problem's id or name.",
    "model": "A model's id.",
    "job": "A job's id.",
    "split": "train, validation or test.",
}

View = Callable[..., Response]


class Error(BaseModel):
    error: str = Field(description="What went wrong, as a message for the user.")


class _Responses(Responses):
    """Describes one success and any error. Only the tests validate responses against it."""

    def __init__(self, status: int, answer: Any) -> None:
        self._csv_status = str(status) if answer == CSV else None
        super().__init__(**{f"HTTP_{status}": None if answer == CSV else answer})

    def find_model(self, code: int) -> None:
        return None

    def generate_spec(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        responses = super().generate_spec(*args, **kwargs)
        if self._csv_status:
            responses[self._csv_status]["content"] = {CSV: {"schema": {"type": "string"}}}
        responses["default"] = responses.pop("400") | {"description": "The request was refused."}
        return responses


def _refuse_invalid(_request: Any, _response: Any, error: Exception | None, *_: Any) -> None:
    if isinstance(error, ValidationError):
        raise input_error(error)


_tree = SpecTree(
    "flask",
    title="Metric Space",
    version=__version__,
    mode="strict",
    before=_refuse_invalid,
    validation_error_status=400,
    validation_error_model=Error,
    naming_strategy=lambda model: model.__name__,
    nested_naming_strategy=lambda parent, child: child,
    security_schemes=[
        SecurityScheme(name="token", data=SecuritySchemeData(type=SecureType.HTTP, scheme="bearer"))
    ],
    security=[{"token": []}, {}],  # on loopback no token is needed
)


def described(answer: Any, status: int = 200, **body: Any) -> Callable[[View], View]:
    """Describe a route by its docstring and its answer, which is a model, `CSV` or None.

    An argument called `query` gets the query string, validated by the model that annotates it.
    A `form` or `json` model only describes the body, which the route reads once it has checked
    the user's rights.
    """

    def decorate(view: View) -> View:
        return _tree.validate(
            resp=_Responses(status, answer),
            operation_id=view.__name__,
            path_parameter_descriptions=PATH_VARIABLES,
            skip_validation=bool(body),
            **body,
        )(view)

    return decorate


def openapi_document(root_url: str) -> dict[str, Any]:
    return _tree.spec | {"servers": [{"url": root_url.rstrip("/") or "/"}]}
