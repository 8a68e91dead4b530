"""The HTTP API from Python."""

import io
import json
import logging
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

import httpx
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_list_like

from metricspace import client_tables as tables
from metricspace import errors
from metricspace.inputs.arrays import Columns, class_names
from metricspace.inputs.containers import as_frame
from metricspace.inputs.hierarchy_file import hierarchy_from
from metricspace.inputs.options import ReadingOptions
from metricspace.metrics.multiclass.hierarchy import as_paths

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
_POLL_SECONDS = 0.2


class Client:
    """A client for a running Metric Space server: add models to it, and run its analyses.

    Errors carry the server's message. Bad input raises `InputError`, which is a `ValueError`, and
    a server that cannot be reached raises `ConnectionError`.

    Parameters
    ----------
    url : str
        The server's address.
    token : str, optional
        A token, if the server needs one.

    Examples
    --------
    >>> client = Client("http://localhost:8050")
    >>> added = client.add("churn", [0.1, 0.7, 0.4, 0.8], labels=[0, 0, 1, 1], name="forest")
    >>> added["models"][0]["scores"]["AUC"]
    0.75
    """

    def __init__(self, url: str, token: str | None = None) -> None:
        self.url = url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def __repr__(self) -> str:
        return f"Client({self.url!r})"

    def add(
        self,
        problem: str,
        predictions: ArrayLike | Mapping[str, ArrayLike] | str | PathLike[str],
        *,
        labels: ArrayLike | None = None,
        ids: ArrayLike | None = None,
        splits: ArrayLike | None = None,
        folds: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        columns: pd.DataFrame | Mapping[str, ArrayLike] | None = None,
        classes: ArrayLike | None = None,
        hierarchy: Any = None,
        **fields: object,
    ) -> dict[str, Any]:
        """Upload the predictions of one or more models, which the server scores and stores.

        Parameters
        ----------
        problem : str
            A problem's id or name. A new name makes a new problem.
        predictions : array-like, DataFrame, dict or path
            One model's scores or its `predict_proba`, a dict of those by name, a rows × models
            array, or a pandas or Polars table or a file with columns as in any upload. A model
            may also give logits, log-probabilities or predicted labels, as for `evaluate`.
        labels, ids, splits, folds, groups, sample_weight : array-like, optional
            One value per row, matched to the predictions by position, as for `evaluate`.
        columns : DataFrame or dict, optional
            Columns to keep with the problem and slice by, matched by position.
        classes : array-like, optional
            The class of each column of a model's output. The default is the sorted labels, or
            without labels the problem's classes.
        hierarchy : dict, DataFrame or path, optional
            How a new problem's classes are grouped, as for `evaluate`.
        **fields
            `name`, `learner`, `note`, and reading options such as `positive` or `prevalence`.

        Returns
        -------
        dict
            "problem", "models" (each as from `model`), "how_read", and "notices", which are logged.

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> models = {"forest": [0.1, 0.7, 0.4, 0.8], "net": [0.2, 0.3, 0.6, 0.9]}
        >>> added = client.add("fraud", models, labels=[0, 0, 1, 1])
        >>> {model["name"]: model["scores"]["AUC"] for model in added["models"]}
        {'forest': 0.75, 'net': 1.0}
        """
        given = {"label": labels, "id": ids, "split": splits, "fold": folds, "group": groups}
        given["weight"] = sample_weight
        roles = {role: values for role, values in given.items() if values is not None}
        if classes is not None:
            fields["classes"] = ReadingOptions(
                classes=classes if isinstance(classes, str) else class_names(classes)
            ).classes
        files = {} if hierarchy is None else {"hierarchy": hierarchy}
        if not isinstance(hierarchy, str | PathLike | None):
            files["hierarchy"] = tables.table_columns(tables.hierarchy_table(hierarchy))
        if isinstance(predictions, str | PathLike):
            if roles or columns is not None:
                raise errors.InputError("Arrays cannot be joined to a file. Pass a DataFrame.")
            return self._upload(problem, "models", predictions, fields, **files)
        table, options = tables.prediction_table(predictions, roles, columns, fields.get("classes"))
        slices = [name for each in (fields, options) for name in _as_fields(each).get("slice", [])]
        return self._upload(problem, "models", table, options | fields | {"slice": slices}, **files)

    def import_scores(
        self,
        problem: str,
        table: pd.DataFrame | Mapping[str, Any] | str | PathLike[str],
        columns: Mapping[str, str] | None = None,
    ) -> dict[str, Any]:
        """Add a model × metric table, such as a search's `cv_results_`.

        Parameters
        ----------
        problem : str
            A new name, or a problem that was imported before. On a problem with predictions, the
            table sets the learners and parameters of the models with the same names.
        table : DataFrame, dict or path
            One row per model, and one column per metric or parameter.
        columns : dict, optional
            The meaning of columns whose names are not recognized: {"mean_test_score": "AUC"}.

        Returns
        -------
        dict
            "problems", "models" (their number), "how_read", "columns" and "notices".

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> table = {"name": ["forest", "net"], "roc_auc": [0.91, 0.88]}
        >>> client.import_scores("leaderboard", table)["models"]
        2
        """
        answers = [f"{column}={role}" for column, role in (columns or {}).items()]
        if not isinstance(table, str | PathLike):
            frame = as_frame(table)
            is_counted = pd.api.types.is_integer_dtype(frame.index)
            table = tables.table_columns(frame.reset_index(drop=is_counted))
        return self._upload(problem, "scores", table, {"column": answers})

    def add_columns(
        self,
        problem: str,
        table: pd.DataFrame | Mapping[str, ArrayLike] | str | PathLike[str],
        **fields: object,
    ) -> dict[str, Any]:
        """Add columns to slice by, or sample weights, to a problem. Weights rescore its models.

        Parameters
        ----------
        problem : str
            A problem's id or name.
        table : DataFrame, dict or path
            The rows' ids, and the columns. It may hold other rows too.
        **fields
            `slice` names the columns to slice by, `weight` the column of weights, and `id` the
            column of ids if that is not recognized. No other column is stored.

        Returns
        -------
        dict
            The problem, as from `problems`.

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> _ = client.add("shop", [0.1, 0.7, 0.4, 0.8], labels=[0, 0, 1, 1], ids=[1, 2, 3, 4])
        >>> table = {"id": [4, 3, 2, 1], "site": ["north", "south", "north", "south"]}
        >>> client.add_columns("shop", table, slice="site")["slices"]
        ['site']
        """
        if not isinstance(table, str | PathLike):
            table = tables.table_columns(as_frame(table))
        return self._wait_for_job(self._upload(problem, "columns", table, fields))

    def change_settings(self, problem: str, **settings: Any) -> dict[str, Any]:
        """Change a problem's settings, and wait until all its models are rescored.

        Parameters
        ----------
        problem : str
            A problem's id or name.
        **settings
            `threshold`, `top`, `prevalence`, and `weight`, which names a stored column; and
            `hierarchy`, as for `add`. None restores a setting's default.

        Returns
        -------
        dict
            The problem, as from `problems`.

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> _ = client.add("clinic", [0.1, 0.7, 0.4, 0.8], labels=[0, 0, 1, 1])
        >>> client.change_settings("clinic", prevalence=0.02)["prevalence"]
        0.02
        """
        texts: dict[str, Any] = {
            name: None if each is None else str(each) for name, each in settings.items()
        }
        if (given := settings.get("hierarchy")) is not None:
            classes = self._classes_of(problem)
            texts["hierarchy"] = as_paths(hierarchy_from(given, classes), classes)
        job = self._request(
            "PATCH", f"problems/{_path_segment(problem)}/settings", json=texts
        ).json()
        return self._wait_for_job(job)

    def problems(self) -> list[dict[str, Any]]:
        """List the problems, bundled and added.

        Returns
        -------
        list of dict
            Each has "id", "name", "models", "origin", "splits", "classes" if it has more than
            two, and its settings.

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> "adult" in [problem["id"] for problem in client.problems()]
        True
        """
        return self._get("problems")

    def scores(
        self, problem: str, *, split: str = "test", calibration: str = "default"
    ) -> pd.DataFrame:
        """Get a problem's raw scores, uploads included.

        Parameters
        ----------
        problem : str
            A problem's id or name.
        split : {"test", "validation"}, default "test"
            The rows on which they were measured.
        calibration : str, default "default"
            As for `metricspace.load_scores`.

        Returns
        -------
        pandas.DataFrame
            One row per model, with its id, name, learner, parameters and one column per metric.

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> round(float(client.scores("adult")["AUC"].max()), 1)
        0.9
        """
        path = f"problems/{_path_segment(problem)}/scores.csv"
        return self._get_csv(path, split=split, calibration=calibration)

    def data(self, problem: str, split: str) -> pd.DataFrame:
        """Get a problem's rows, to train or predict on.

        Parameters
        ----------
        problem : str
            A problem's id or name.
        split : {"train", "validation", "test"}
            The split to get.

        Returns
        -------
        pandas.DataFrame
            `id`, the features and `label`.

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> client.data("adult", "test").shape[0]
        20000
        """
        return self._get_csv(f"problems/{_path_segment(problem)}/data/{_path_segment(split)}.csv")

    def model(self, model_id: str) -> dict[str, Any]:
        """Get one model.

        Parameters
        ----------
        model_id : str
            The model's id.

        Returns
        -------
        dict
            Its "name", "learner", "params", "scores", "percentiles", "neighbors" and more.

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> (added,) = client.add("demo", [0.1, 0.7, 0.4, 0.8], labels=[0, 0, 1, 1])["models"]
        >>> client.model(added["id"])["scores"]["ACC"]
        0.5
        """
        return self._get(f"models/{_path_segment(model_id)}")

    def predictions(self, model_id: str) -> pd.DataFrame:
        """Get a model's predictions.

        Parameters
        ----------
        model_id : str
            The model's id.

        Returns
        -------
        pandas.DataFrame
            `id`, `split`, any `fold`, `group` and `weight`, `label` and `score`. A multiclass
            model has one `score_<class>` per class, or else `predicted` and any `confidence`.

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> (added,) = client.add("demo", [0.1, 0.7, 0.4, 0.8], labels=[0, 0, 1, 1])["models"]
        >>> client.predictions(added["id"])["score"].tolist()
        [0.1, 0.7, 0.4, 0.8]
        """
        return self._get_csv(f"models/{_path_segment(model_id)}/predictions.csv")

    def confusion(
        self, model_id: str, *, level: int | None = None, **goal: object
    ) -> dict[str, Any]:
        """Get a model's confusion matrix, as `Evaluation.confusion` does.

        Parameters
        ----------
        model_id : str
            The model's id.
        level : int, optional
            Merge the classes to this level of their hierarchy, where 1 is the top.
        **goal
            A goal, as for `select`. Each model is then scored at the threshold tuned for that goal.

        Returns
        -------
        dict
            "matrix", of true × predicted classes; "classes", with the precision, recall and F1 of
            each; "worst", the most common errors; "threshold"; and "summary".

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> added = client.add("pets", ["cat", "dog", "dog"], labels=["cat", "dog", "fish"])
        >>> client.confusion(added["models"][0]["id"])["matrix"]
        [[1, 0, 0], [0, 1, 0], [0, 1, 0]]
        """
        return self._get(f"models/{_path_segment(model_id)}/confusion", level=level, **goal)

    def update(self, model_id: str, **changes: str) -> dict[str, Any]:
        """Edit an added model.

        Parameters
        ----------
        model_id : str
            The model's id.
        **changes
            A new `name`, `learner` or `note`.

        Returns
        -------
        dict
            The model, as from `model`.

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> (added,) = client.add("demo", [0.1, 0.7, 0.4, 0.8], labels=[0, 0, 1, 1])["models"]
        >>> client.update(added["id"], learner="Forest")["learner"]
        'Forest'
        """
        return self._request("PATCH", f"models/{_path_segment(model_id)}", json=changes).json()

    def delete(self, model_id: str) -> None:
        """Move an added model to the bin, from which the Upload page restores it.

        Parameters
        ----------
        model_id : str
            The model's id.

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> (added,) = client.add("demo", [0.1, 0.7, 0.4, 0.8], labels=[0, 0, 1, 1])["models"]
        >>> client.delete(added["id"])
        """
        self._request("DELETE", f"models/{_path_segment(model_id)}")

    def space(self, problem: str | None = None, **query: object) -> dict[str, Any]:
        """Get the metric map, as `Evaluation.metric_map` does.

        Parameters
        ----------
        problem : str, optional
            A problem's id or name. Default: the seven bundled binary problems together.
        **query
            `metrics`, `learners`, `calibration`, `scaling`, `dimensions`, `floor`, and a goal as
            for `select`.

        Returns
        -------
        dict
            "metrics", their "distances" and "coordinates", and the map's "stress".

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> len(client.space("adult", dimensions=3)["coordinates"][0])
        3
        """
        return self._get("space", problem=problem, **query)

    def correlations(self, problem: str | None = None, **query: object) -> dict[str, Any]:
        """Get the correlations between metrics, with the sign of losses flipped.

        Parameters
        ----------
        problem : str, optional
            A problem's id or name. Default: the seven bundled binary problems together.
        **query
            `metrics`, `learners`, `calibration`, `method`, and a goal as for `select`.

        Returns
        -------
        dict
            "metrics" and their "matrix".

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> client.correlations("adult", metrics=["AUC", "RMS"])["matrix"][0][1] > 0
        True
        """
        return self._get("correlations", problem=problem, **query)

    def regret(self, problem: str | None = None, **query: object) -> dict[str, Any]:
        """Find which metric to tune on for a goal. Without a goal, get the regret matrix.

        Parameters
        ----------
        problem : str, optional
            A problem's id or name. Default: the seven bundled binary problems together.
        **query
            `metrics`, `learners`, `calibration`, `floor`, and a goal as for `select`.

        Returns
        -------
        dict
            With a goal: "summary", "by", "code" and "table", as in `Evaluation.regret`. Without:
            "metrics" and "matrix", the loss on the column's metric from selecting by the row's.

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> len(client.regret("adult")["matrix"])
        10
        """
        return self._get("regret", problem=problem, **query)

    def model_map(self, problem: str | None = None, **query: object) -> dict[str, Any]:
        """Map the models by their scores, as `Evaluation.model_map` does.

        Parameters
        ----------
        problem : str, optional
            A problem's id or name. Default: the seven bundled binary problems together.
        **query
            `metrics`, `learners`, `calibration`, `scaling` and `floor`.

        Returns
        -------
        dict
            "summary", "notices" and the records "table".

        Examples
        --------
        >>> {"x", "y"} <= set(Client("http://localhost:8050").model_map("adult")["table"][0])
        True
        """
        return self._get("model-map", problem=problem, **query)

    def learners(self, problem: str | None = None, **query: object) -> dict[str, Any]:
        """Rank the learners by their best models, as `Evaluation.learners` does.

        Parameters
        ----------
        problem : str, optional
            A problem's id or name. Default: the seven bundled binary problems together.
        **query
            `metrics`, `learners`, `calibration` and `floor`.

        Returns
        -------
        dict
            "summary", "notices" and the records "table".

        Examples
        --------
        >>> list(Client("http://localhost:8050").learners("adult", metrics="AUC")["table"][0])
        ['Learner', 'AUC', 'Mean']
        """
        return self._get("learners", problem=problem, **query)

    def intervals(self, problem: str, **query: object) -> dict[str, Any]:
        """Give each score its 95% confidence interval, as `Evaluation.intervals` does.

        Parameters
        ----------
        problem : str
            A problem's id or name.
        **query
            `metrics`, `models` and `calibration`.

        Returns
        -------
        dict
            "summary", "notices" and the records "table".

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> _ = client.add("spam", [0.1, 0.7, 0.4, 0.8] * 20, labels=[0, 0, 1, 1] * 20)
        >>> list(client.intervals("spam", metrics="AUC")["table"][0])
        ['model', 'metric', 'value', 'low', 'high']
        """
        return self._get("intervals", problem=problem, **query)

    def curves(self, problem: str, **query: object) -> dict[str, Any]:
        """Get the points of ROC or other curves, as `Evaluation.curves` does.

        Parameters
        ----------
        problem : str
            A problem's id or name.
        **query
            `models`, `kind`, `positive` and `calibration`.

        Returns
        -------
        dict
            "summary", "notices" and the records "table".

        Examples
        --------
        >>> list(Client("http://localhost:8050").curves("adult", kind="lift")["table"][0])
        ['fraction', 'lift', 'model', 'name']
        """
        return self._get("curves", problem=problem, **query)

    def diagnose(self, problem: str, model: str, **query: object) -> dict[str, Any]:
        """Report a model's scores and significant faults, as `Evaluation.diagnose` does.

        Parameters
        ----------
        problem : str
            A problem's id or name.
        model : str
            The model's id or name.
        **query
            `metrics`, and a goal as for `select`.

        Returns
        -------
        dict
            "summary", "notices" and the records "table".

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> _ = client.add("ads", [0.1, 0.7, 0.4, 0.8] * 20, labels=[0, 0, 1, 1] * 20, name="net")
        >>> client.diagnose("ads", "net", metrics="AUC")["table"][0]["Test score"]
        0.75
        """
        return self._get("diagnosis", problem=problem, model=model, **query)

    def ensemble(self, problem: str, metric: str = "AUC", **query: object) -> dict[str, Any]:
        """Find the best weighted mean of models, as `Evaluation.ensemble` does. It is not stored.

        Parameters
        ----------
        problem : str
            A problem's id or name.
        metric : str, default "AUC"
            The metric that the weights are fitted for.
        **query
            `models`, `confidence`, and costs or a bound as for `select`.

        Returns
        -------
        dict
            "summary", "notices", "is_met", "rule", and the members in "table".

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> models = {"sharp": [0.1, 0.9] * 50, "blunt": [0.4, 0.4] * 50}
        >>> _ = client.add("returns", models, labels=[0, 1] * 50)
        >>> client.ensemble("returns", "RMS")["table"][0]["name"]
        'sharp'
        """
        return self._get("ensemble", problem=problem, metric=metric, **query)

    def select(self, problem: str, metric: str | None = None, **goal: object) -> dict[str, Any]:
        """Select the model to ship, as `Evaluation.select` does.

        Parameters
        ----------
        problem : str
            A problem's id or name.
        metric : str, optional
            The metric to optimize.
        **goal
            The keywords of `Evaluation.select`, such as `fn_cost=5` or `min_precision=0.9`.

        Returns
        -------
        dict
            "model", "summary", "tied", "is_met", "rule", "leaderboard", and the expected "value"
            with its 95% confidence interval from "low" to "high".

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> models = {"sharp": [0.1, 0.9] * 50, "blunt": [0.4, 0.4] * 50}
        >>> added = client.add("returns", models, labels=[0, 1] * 50)
        >>> client.select("returns", fn_cost=5)["model"]
        'sharp'
        """
        return self._get("select", problem=problem, metric=metric, **goal)

    def compare(
        self,
        a: str,
        b: str,
        metrics: Sequence[str] | None = None,
        *,
        problem: str | None = None,
        require: str | None = None,
        margin: float | None = None,
        calibration: str | None = None,
        **goal: object,
    ) -> dict[str, Any]:
        """Compare two models on the same rows, as `Evaluation.compare` does.

        Parameters
        ----------
        a, b : str
            Each model's id or name, or a method that was run with several seeds.
        metrics : list of str, optional
            Default: the ten metrics of the 2004 study.
        problem : str, optional
            Where to look for the names. It is needed if several problems have a model of that name.
        require : {"better", "not-worse"}, optional
            What the candidate `a` must be shown to be on every metric, against the baseline `b`.
        margin : float, optional
            How much better it must be, or worse it may be, in each metric's own units. Default: 0.
        calibration : {"platt", "isotonic", "temperature"}, optional
            Calibrate an uploaded problem's models first.
        **goal
            A goal, as for `select`. Each model is then scored at the threshold tuned for that goal.

        Returns
        -------
        dict
            "metrics", with the "difference" a − b and its paired 95% interval from "low" to "high"
            for each; "winners", "tests" and "summary"; and with `require`, "passed" and "gate".

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> models = {"forest": [0.1, 0.7, 0.4, 0.8], "net": [0.2, 0.3, 0.6, 0.9]}
        >>> added = client.add("fraud", models, labels=[0, 0, 1, 1])
        >>> answer = client.compare("net", "forest", ["AUC"], problem="fraud")
        >>> answer["metrics"]["AUC"]["difference"]
        0.25
        """
        return self._get(
            "compare",
            a=a,
            b=b,
            metrics=metrics,
            problem=problem,
            require=require,
            margin=margin,
            calibration=calibration,
            **goal,
        )

    def slices(
        self,
        problem: str,
        by: str | Sequence[str] | None = None,
        metrics: str | Sequence[str] | None = None,
        models: str | Sequence[str] | None = None,
        **goal: object,
    ) -> dict[str, Any]:
        """Score models on slices of a problem's rows, as `Evaluation.slices` does.

        Parameters
        ----------
        problem : str
            A problem's id or name.
        by : str or list of str, optional
            The columns to slice by. The default is all that the problem keeps.
        metrics : str or list of str, optional
            Default: AUC, REC and MXE, or ACC and MXE for multiclass.
        models : str or list of str, optional
            Up to eight ids or names. Default: all, or the best by ROC AUC if there are more.
        **goal
            A goal, as for `select`. Each model is then scored at the threshold tuned for that goal.

        Returns
        -------
        dict
            "summary", and the records "slices", "weakest" and "errors".

        Examples
        --------
        >>> answer = Client("http://localhost:8050").slices("adult", "sex", "REC")
        >>> [(each["value"], each["worse"]) for each in answer["slices"]]
        [('Female', True), ('Male', False)]
        """
        return self._get("slices", problem=problem, by=by, metrics=metrics, model=models, **goal)

    def rows(
        self,
        problem: str,
        model: str | None = None,
        *,
        kind: str = "errors",
        against: str | None = None,
        top: int = 100,
        where: Mapping[str, object] | None = None,
        **query: object,
    ) -> dict[str, Any]:
        """List the worst errors or other rows of a problem, as `Evaluation.rows` does.

        Parameters
        ----------
        problem : str
            A problem's id or name.
        model, kind, against, top, where
            As in `Evaluation.rows`. `top` is at most 10,000.
        **query
            A goal, as in `select`; or `offset`, the number of rows to skip.

        Returns
        -------
        dict
            The records "rows"; "total", the number of rows that match; and "summary".

        Examples
        --------
        >>> client = Client("http://localhost:8050")
        >>> _ = client.add("mail", [0.9, 0.2, 0.8], labels=[0, 0, 1], ids=["a", "b", "c"])
        >>> [row["id"] for row in client.rows("mail")["rows"]]
        ['a']
        """
        pairs = json.dumps([(column, str(value)) for column, value in (where or {}).items()])
        query |= {"model": model, "kind": kind, "against": against, "top": top, "where": pairs}
        return self._get("rows", problem=problem, **query)

    def validate(
        self,
        rule: Mapping[str, Any] | str | PathLike[str],
        predictions: ArrayLike | Mapping[str, ArrayLike] | str | PathLike[str] | None = None,
        *,
        labels: ArrayLike | None = None,
        periods: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        problems: str | Sequence[str] | None = None,
        **fields: object,
    ) -> dict[str, Any]:
        """Check whether a rule still holds on new rows, as `metricspace.validate` does.

        Parameters
        ----------
        rule : dict or path
            The "rule" of `select`, or its JSON file.
        predictions : array-like, DataFrame, dict or path, optional
            The model's output on the new rows, as for `add`. It is not stored.
        labels, periods, groups, sample_weight : array-like, optional
            One value per row, matched to the predictions by position.
        problems : str or list of str, optional
            In place of `predictions`, stored problems whose test rows are the new rows.
        **fields
            `period`, which names a column; `every`, `metrics`, and reading options.

        Returns
        -------
        dict
            "is_met", "summary", "markdown", "notices", and the records "table" and "slices".

        Examples
        --------
        >>> client, labels = Client("http://localhost:8050"), [0, 0, 1, 1] * 50
        >>> _ = client.add("loans", [0.1, 0.4, 0.3, 0.8] * 50, labels=labels)
        >>> rule = client.select("loans")["rule"]
        >>> client.validate(rule, [0.8, 0.3, 0.4, 0.1] * 50, labels=labels)["is_met"]
        False
        """
        given = {"label": labels, "group": groups, "weight": sample_weight}
        roles = {role: values for role, values in given.items() if values is not None}
        files: dict[str, Any] = {"rule": rule}
        if isinstance(rule, Mapping):
            files["rule"] = json.dumps(rule).encode()
        if isinstance(predictions, str | PathLike) and not roles and periods is None:
            files["file"] = predictions
        elif isinstance(predictions, str | PathLike):
            raise errors.InputError("Arrays cannot be joined to a file. Pass a DataFrame.")
        elif predictions is not None:
            columns = None if periods is None else {"period": periods}
            files["file"], options = tables.prediction_table(predictions, roles, columns, None)
            fields = options | ({"period": "period"} if columns else {}) | fields
        return self._post("validate", files, fields | {"problem": problems})

    def _classes_of(self, problem: str) -> list[str]:
        """Get a problem's classes. The list is empty for a binary problem."""
        for listed in self.problems():
            if problem.strip().casefold() in (listed["id"], listed["name"].casefold()):
                return listed["classes"]
        raise errors.NotFoundError(f'There is no problem "{problem}".')

    def _wait_for_job(self, job: dict[str, Any]) -> dict[str, Any]:
        """Wait for a job, and give the problem that it changed."""
        while job["state"] == "running":
            time.sleep(_POLL_SECONDS)
            job = self._get(f"jobs/{job['id']}")
        if job["state"] != "done":
            raise errors.MetricSpaceError(job["error"] or "The job was cancelled.")
        for notice in job["notices"]:
            log.warning("%s", notice)
        return next(each for each in self.problems() if each["id"] == job["problem"])

    def _get(self, path: str, **query: object) -> Any:
        return self._request("GET", path, params=_as_fields(query)).json()

    def _get_csv(self, path: str, **query: str) -> pd.DataFrame:
        content = self._request("GET", path, params=query).content
        return pd.read_csv(
            io.BytesIO(content),
            dtype=dict.fromkeys(("id", "group", "problem", "name", "learner"), "str"),
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )

    def _upload(
        self,
        problem: str,
        kind: str,
        table: Columns | str | PathLike[str],
        fields: Mapping[str, object],
        **others: Columns | str | PathLike[str],
    ) -> dict[str, Any]:
        title = "predictions" if kind == "models" else "table"
        answer = self._post(
            f"problems/{_path_segment(problem)}/{kind}", {"file": table, **others}, fields, title
        )
        for notice in (
            answer["notices"] if kind != "columns" else ()
        ):  # those come when the job ends
            log.warning("%s", notice)
        return answer

    def _post(
        self,
        path: str,
        contents: Mapping[str, Columns | bytes | str | PathLike[str]],
        fields: Mapping[str, object],
        title: str = "predictions",
    ) -> dict[str, Any]:
        """Send tables, bytes and files as a form. Messages call the main table `title`."""
        files: dict[str, tuple[str, IO[bytes]]] = {}
        with ExitStack() as stack:
            for field, each in contents.items():
                if isinstance(each, dict):
                    files[field] = title if field == "file" else field, tables.as_parquet(each)
                elif isinstance(each, bytes):
                    files[field] = field, io.BytesIO(each)
                else:
                    files[field] = Path(each).name, stack.enter_context(Path(each).open("rb"))
            return self._request("POST", path, files=files, data=_as_fields(fields)).json()

    def _request(self, method: str, path: str, **parts: Any) -> httpx.Response:
        url = f"{self.url}/api/v1/{path}"
        try:
            response = httpx.request(method, url, headers=self._headers, timeout=_TIMEOUT, **parts)
        except httpx.TransportError as error:
            raise ConnectionError(f"No answer from Metric Space at {self.url}: {error}") from error
        media_type = response.headers.get("Content-Type", "")
        if response.is_success and (response.status_code == 204 or "html" not in media_type):
            return response
        unexpected = f"{url} answered {response.status_code}, but not as a Metric Space server."
        message = response.json().get("error", unexpected) if "json" in media_type else unexpected
        raise _ERRORS.get(response.status_code, errors.MetricSpaceError)(message)


def _path_segment(text: str) -> str:
    """Quote text as one segment of a URL's path. Dots too, or ".." would mean the parent."""
    return quote(text, safe="").replace(".", "%2E")


def _as_fields(values: Mapping[str, Any]) -> dict[str, list[str]]:
    """Turn keyword arguments into query or form fields. A list is repeated, and None left out."""
    return {
        name: [str(each) for each in (value if is_list_like(value) else [value])]
        for name, value in values.items()
        if value is not None
    }
