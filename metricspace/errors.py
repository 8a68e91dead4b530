"""Errors that a user can cause or fix. Their messages are shown to the user unchanged."""

from typing import Literal

Lack = Literal[
    "models",
    "predictions",
    "retraining",
    "probabilities",
    "metric",
    "one problem",
    "columns",
    "two classes",
]


class MetricSpaceError(Exception):
    """An expected failure: exit status 2 on the command line, `status` over HTTP."""

    status = 400


class InputError(MetricSpaceError, ValueError):
    """A file or an argument is not valid. It is a `ValueError`.

    Parameters
    ----------
    message : str
        The cause, and how to fix it.

    Examples
    --------
    >>> import metricspace
    >>> try:
    ...     metricspace.score([1, 1], [0.2, 0.9])
    ... except InputError as error:
    ...     print(error)
    The predictions: "label" has only one class, "1". Scoring needs at least two.
    """


class ForbiddenError(MetricSpaceError):
    """The workspace is read-only, or the token does not allow this."""

    status = 403


class NotFoundError(InputError):
    """No problem, model or job has this id."""

    status = 404


class ConflictError(InputError):
    """The request conflicts with what is stored."""

    status = 409


class TooLargeError(InputError):
    """The input exceeds a documented limit."""

    status = 413


class UnavailableError(MetricSpaceError):
    """An analysis lacks something. `needs` names it, so that a page can say how to get it."""

    status = 409

    def __init__(self, message: str, needs: Lack | None = None) -> None:
        super().__init__(message)
        self.needs = needs


class DataMissingError(UnavailableError):
    """A bundled problem's rows are needed, and its data set has not been fetched yet."""

    def __init__(self, problem: str) -> None:
        super().__init__(
            f"This needs the rows of {problem}, which are not shipped with Metric Space. "
            f"To get them from their publisher, run: metricspace data fetch {problem}"
        )
        self.problem = problem


class BusyError(MetricSpaceError):
    """There are too many jobs or attempts at once."""

    status = 429


class StorageError(MetricSpaceError):
    """The workspace cannot be read or written."""

    status = 507
