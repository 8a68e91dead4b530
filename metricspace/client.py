"""The HTTP API from Python."""

import io
import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import httpx
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from metricspace import errors

log = logging.getLogger(__name__)

_ERRORS = {
    400: errors.InputError,
    401: errors.ForbiddenError,
    403: errors.ForbiddenError,
    404: errors.NotFoundError,
    409: errors.ConflictError,
    413: errors.TooLargeError,
    429: errors.BusyError,
    507: errors.StorageError,
}
_TIMEOUT = httpx.Timeout(600, connect=10)


class Client:
    """A running Metric Space server. A refusal is raised with the server's own message.

    client = metricspace.Client("http://localhost:8050")
    client.add("churn", y_score, labels=y_true, name="forest")
    """

    def __init__(self, url: str, token: str | None = None) -> None:
        self.url = url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def __repr__(self) -> str:
        return f"Client({self.url!r})"

    def add(
        self,
        problem: str,
        predictions: ArrayLike | pd.DataFrame | str | PathLike[str],
        *,
        labels: ArrayLike | None = None,
        ids: ArrayLike | None = None,
        splits: ArrayLike | None = None,
        folds: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        **fields: object,
    ) -> dict[str, Any]:
        """Score, store and place one or more models. A new name makes a new problem.

        `predictions` is one model's scores, a rows × models array, or a DataFrame or file with
        columns as in any upload. `labels` to `groups` are further columns, matched by position.
        `fields` are `name`, `learner`, `note`, and reading options such as `positive`.
        Returns {"problem", "models", "notices"}.
        """
        given = {"label": labels, "id": ids, "split": splits, "fold": folds, "group": groups}
        columns = {role: values for role, values in given.items() if values is not None}
        if isinstance(predictions, str | PathLike):
            if columns:
                raise errors.InputError("Arrays cannot be joined to a file. Pass a DataFrame.")
            return self._send(problem, "models", predictions, fields)
        table = _with_columns(_as_table(predictions, fields.get("positive")), columns)
        return self._send(problem, "models", table, {role: role for role in columns} | fields)

    def import_scores(
        self,
        problem: str,
        table: pd.DataFrame | Mapping[str, Any] | str | PathLike[str],
        columns: Mapping[str, str] | None = None,
    ) -> dict[str, Any]:
        """Add a model × metric table, such as a search's `cv_results_`.

        `columns` says what a column is where its name does not: {"mean_test_score": "AUC"}.
        """
        answers = [f"{column}={role}" for column, role in (columns or {}).items()]
        if not isinstance(table, str | PathLike):
            table = pd.DataFrame(table)
            if not pd.api.types.is_integer_dtype(table.index):
                table = table.reset_index()
        return self._send(problem, "scores", table, {"column": answers})

    def problems(self) -> list[dict[str, Any]]:
        return self._get("problems")

    def scores(
        self, problem: str, *, split: str = "test", calibration: str = "default"
    ) -> pd.DataFrame:
        """Raw scores, a row a model, uploads included."""
        path = f"problems/{_part(problem)}/scores.csv"
        return self._table(path, split=split, calibration=calibration)

    def data(self, problem: str, split: str) -> pd.DataFrame:
        """The "train", "validation" or "test" rows: id, the features, label."""
        return self._table(f"problems/{_part(problem)}/data/{_part(split)}.csv")

    def model(self, model_id: str) -> dict[str, Any]:
        return self._get(f"models/{_part(model_id)}")

    def predictions(self, model_id: str) -> pd.DataFrame:
        return self._table(f"models/{_part(model_id)}/predictions.csv")

    def update(self, model_id: str, **changes: str) -> dict[str, Any]:
        """Change an added model's `name`, `learner` or `note`."""
        return self._request("PATCH", f"models/{_part(model_id)}", json=changes).json()

    def delete(self, model_id: str) -> None:
        """Move an added model to the bin."""
        self._request("DELETE", f"models/{_part(model_id)}")

    def space(self, problem: str | None = None, **query: object) -> dict[str, Any]:
        return self._get("space", problem=problem, **query)

    def correlations(self, problem: str | None = None, **query: object) -> dict[str, Any]:
        return self._get("correlations", problem=problem, **query)

    def regret(self, problem: str | None = None, **query: object) -> dict[str, Any]:
        return self._get("regret", problem=problem, **query)

    def compare(self, a: str, b: str, metrics: Sequence[str] | None = None) -> dict[str, Any]:
        """a − b on each metric, with its paired 95% interval."""
        return self._get("compare", a=a, b=b, metrics=metrics)

    def _get(self, path: str, **query: object) -> Any:
        return self._request("GET", path, params=_as_fields(query)).json()

    def _table(self, path: str, **query: str) -> pd.DataFrame:
        content = self._request("GET", path, params=query).content
        return pd.read_csv(
            io.BytesIO(content),
            dtype=dict.fromkeys(("id", "group", "problem", "name", "learner"), "str"),
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )

    def _send(
        self,
        problem: str,
        kind: str,
        table: pd.DataFrame | str | PathLike[str],
        fields: Mapping[str, object],
    ) -> dict[str, Any]:
        file: tuple[str, IO[bytes]]
        with ExitStack() as stack:
            if isinstance(table, pd.DataFrame):
                file = ("predictions" if kind == "models" else "table", _as_parquet(table))
            else:
                file = (Path(table).name, stack.enter_context(Path(table).open("rb")))
            path = f"problems/{_part(problem)}/{kind}"
            response = self._request("POST", path, files={"file": file}, data=_as_fields(fields))
        answer = response.json()
        for notice in answer["notices"]:
            log.warning("%s", notice)
        return answer

    def _request(self, method: str, path: str, **parts: Any) -> httpx.Response:
        url = f"{self.url}/api/v1/{path}"
        try:
            response = httpx.request(method, url, headers=self._headers, timeout=_TIMEOUT, **parts)
        except httpx.TransportError as error:
            raise ConnectionError(f"No answer from Metric Space at {self.url}: {error}") from error
        media_type = response.headers.get("Content-Type", "")
        if response.is_success and (response.status_code == 204 or "html" not in media_type):
            return response
        unexpected = f"{url} answered {response.status_code}, and not as Metric Space's API does."
        message = response.json().get("error", unexpected) if "json" in media_type else unexpected
        raise _ERRORS.get(response.status_code, errors.MetricSpaceError)(message)


def _part(text: str) -> str:
    """Text as one part of a path. Bare dots would be taken for "up a folder"."""
    return quote(text, safe="").replace(".", "%2E")


def _as_fields(values: Mapping[str, object]) -> dict[str, list[str]]:
    return {
        name: [str(each) for each in (value if isinstance(value, list | tuple) else [value])]
        for name, value in values.items()
        if value is not None
    }


def _as_table(predictions: ArrayLike | pd.DataFrame, positive: object) -> pd.DataFrame:
    if isinstance(predictions, pd.Series):
        predictions = predictions.to_frame("score")
    if isinstance(predictions, pd.DataFrame):
        return predictions.reset_index(drop=predictions.index.name in (None, *predictions))
    scores = np.asarray(predictions)
    if scores.ndim not in (1, 2) or scores.dtype.kind not in "biuf":
        raise errors.InputError("The predictions must be numbers: one a row, or rows × models.")
    if scores.ndim == 2 and scores.shape[1] == 2 and np.allclose(scores.sum(axis=1), 1):
        if positive is not None:
            raise errors.InputError(
                "These are the probabilities of both classes. Pass the positive class's column."
            )
        scores = scores[:, 1]  # as predict_proba orders 0/1, false/true and no/yes
    if scores.ndim == 1 or scores.shape[1] == 1:
        return pd.DataFrame({"score": scores.ravel()})
    return pd.DataFrame(scores, columns=[f"model {n + 1}" for n in range(scores.shape[1])])


def _with_columns(table: pd.DataFrame, columns: Mapping[str, ArrayLike]) -> pd.DataFrame:
    arrays = {role: np.ravel(values) for role, values in columns.items()}
    for role, values in arrays.items():
        if len(values) != len(table):
            raise errors.InputError(
                f"There are {len(table):,} rows of predictions, but {len(values):,} {role}s."
            )
    return table.assign(**arrays)


def _as_parquet(table: pd.DataFrame) -> io.BytesIO:
    """Parquet keeps every bit of a score. A column of mixed objects goes as text."""
    table = table.rename(columns=str)
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()][0]
        raise errors.InputError(f'Two columns are named "{repeated}". Rename one.')
    mixed = [name for name, kind in table.dtypes.items() if pd.api.types.is_object_dtype(kind)]
    return io.BytesIO(table.astype(dict.fromkeys(mixed, "str")).to_parquet(index=False))
