"""Refusals that an option settles. The command line prints them; the page offers the choice."""

from collections.abc import Iterable

from metricspace.errors import ConflictError, InputError


class Question(InputError):
    """Giving `option` one of `choices` settles this. A switch has no choices.

    `otherwise` is another option and value that settles it. `cause` is the message without its
    advice, for where that advice cannot work.
    """

    def __init__(
        self,
        message: str,
        option: str,
        choices: Iterable[str] = (),
        *,
        otherwise: tuple[str, str] | None = None,
        cause: str = "",
    ) -> None:
        super().__init__(message)
        self.option = option
        self.choices = tuple(choices)
        self.otherwise = otherwise
        self.cause = cause


class WhichModels(Question):
    """Any number of `choices` may be models."""

    def __init__(self, reason: str, choices: Iterable[str]) -> None:
        super().__init__(f"{reason} Name each model's column with --score.", "score", choices)
        self.reason = reason


class NoLabelsError(Question):
    """The file may be meant for a problem that has labels of its own."""


class OtherProblemError(Question, ConflictError):
    """The file's rows or labels are not those of the problem that it was to join."""

    def __init__(self, message: str, otherwise: tuple[str, str] | None = None) -> None:
        advice = "If these are other cases, add the file as a new problem, under another name."
        super().__init__(f"{message} {advice}", "problem", otherwise=otherwise)


class OtherWeightsError(Question, ConflictError):
    """The file's weights are not those of the problem that it was to join."""
