"""Errors that an option settles. The command line prints them; the page offers the choice."""

import csv
import io
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

from metricspace.errors import ConflictError, InputError
from metricspace.inputs.options import ReadingOptions

T = TypeVar("T")


class Question(InputError):
    """An error that is settled by giving `option` one of `choices`. A switch has no choices.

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
    """Asks which of `choices`, one or several, are models."""

    def __init__(self, reason: str, choices: Iterable[str]) -> None:
        super().__init__(f"{reason} Name each model's column with --score.", "score", choices)
        self.reason = reason


class NoLabelsError(Question):
    """The file has no labels, and may be meant for a problem that has its own."""


class OtherProblemError(Question, ConflictError):
    """The file's rows or labels are not those of the problem that it was to join."""

    def __init__(self, message: str, otherwise: tuple[str, str] | None = None) -> None:
        advice = "If these are other rows, add the file as a new problem, under another name."
        super().__init__(f"{message} {advice}", "problem", otherwise=otherwise)


class OtherWeightsError(Question, ConflictError):
    """The file's weights are not those of the problem that it was to join."""


def with_workable_advice(read: Callable[[ReadingOptions], T], options: ReadingOptions) -> T:
    """Call `read`, and pass a question on only if answering it does not end in a refusal."""
    try:
        return read(options)
    except Question as asked:
        answers: dict[str, Any] = {"drop_missing": True}
        if asked.choices:
            answers |= dict.fromkeys(("positive", "group"), asked.choices[0])
            answers["ignore"] = (*options.ignore, asked.choices[0])
        if asked.option not in answers or isinstance(asked, ConflictError):
            raise
        try:
            read(replace(options, **{asked.option: answers[asked.option]}))
        except InputError as refusal:
            if isinstance(refusal, Question) and not isinstance(refusal, OtherProblemError):
                raise asked from None
            if asked.cause:
                raise InputError(f"{asked.cause} Correct the file.") from None
            raise refusal from None
        raise


def class_list(classes: Iterable[str]) -> str:
    """Write classes as the option `classes` takes them."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(classes)
    return line.getvalue()
