"""One studied problem on disk: the same format for the bundled study and for a local run.

Beside `study.json`, with the format, the problem, the run and checksums, it has Parquet tables:

models       id, name, learner, calibration, parameters and seed
scores       float32, one column per metric: all validation scores, then all test scores
curves       each model's summary: curves, with a ROC AUC within 0.002, or a confusion matrix
predictions  float32, one column per uncalibrated model: the validation rows, then the test rows
calibrators  what recomputes the calibrated versions of those predictions
robustness   the best models on each small sample of the validation set
rows         a local run's rows, with ids, split and label
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from metricspace.errors import NotFoundError, StorageError
from metricspace.metrics.curves import Summary, summary_from_bytes
from metricspace.problems.records import (
    JSON_COLUMNS,
    MODEL_COLUMNS,
    Model,
    Predictions,
    Problem,
    ScoreTable,
    with_default_columns,
)
from metricspace.problems.upgrade import upgrade_problem
from metricspace.tasks.calibration import from_json

FORMAT = 3
MANIFEST = "study.json"
SPLITS = ("validation", "test")


class StudyFolder:
    """Reads each file when it is first needed, and keeps the small ones.

    `problem_id` is the id that a workspace gives the study, where that is not the one in its files.
    """

    def __init__(self, path: Path, problem_id: str = "") -> None:
        self.path = path
        self._problem_id = problem_id

    def problem(self) -> Problem:
        return self._problem

    def table(self) -> ScoreTable:
        return ScoreTable(
            models=self._models[list(MODEL_COLUMNS)],
            test=self._scores["test"].copy(deep=False),
            validation=self._scores["validation"].copy(deep=False),
        )

    def model(self, model_id: str) -> Model:
        row = self._row(model_id)
        return Model(
            id=model_id,
            problem=self._problem.id,
            name=row["name"],
            learner=row["learner"],
            calibration=row["calibration"],
            origin=row["origin"],
            scores={split: self._scores[split].loc[model_id].to_dict() for split in SPLITS},
            has_predictions=bool(row["has_predictions"]),
            parent=row["parent"],
            seed=None if pd.isna(row["seed"]) else int(row["seed"]),
            **{column: json.loads(row[column]) for column in JSON_COLUMNS},
        )

    def curves(self, model_id: str) -> Summary:
        return summary_from_bytes(self._curves[self._position(model_id)])

    def predictions(self, model_id: str) -> Predictions:
        """Read a model's predictions, which it must have. A calibrated one's are recomputed."""
        row = self._row(model_id)
        key = (row["parent"] or model_id).removeprefix(self._problem.id)
        stored_as = self.manifest["problem"]["id"] + key
        scores = self._read("predictions", [stored_as])[stored_as].to_numpy()
        if classes := self.manifest["problem"].get("classes"):
            scores = scores.reshape(len(classes), -1)
        validation_rows = self.manifest["problem"]["sizes"]["validation"]["rows"]
        if row["parent"]:
            calibrator, cross_fitted = self._calibrators.loc[model_id]
            scores = from_json(calibrator)(scores).astype(np.float32)
            if cross_fitted:
                scores[:validation_rows] = np.frombuffer(cross_fitted, "<f4")
        return {"validation": scores[..., :validation_rows], "test": scores[..., validation_rows:]}

    def rows(self) -> pd.DataFrame | None:
        """Read the table of rows. A bundled problem has none here: they come from its data set."""
        return self._read("rows") if "rows.parquet" in self.manifest["sha256"] else None

    def robustness(self) -> pd.DataFrame:
        """Read the best models on each small validation sample: rows, draw, metric and model."""
        return self._read_by_model("robustness")

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """The problem, the record of its run, and each file's checksum."""
        with self._reading(MANIFEST) as path:
            manifest = json.loads(path.read_text(encoding="utf-8"))
        if manifest["format"] > FORMAT:
            raise StorageError(f"The study in {self.path} needs a newer Metric Space. Upgrade it.")
        if manifest["format"] < 3:
            manifest["problem"] = upgrade_problem(manifest["problem"])
        return manifest

    @cached_property
    def _problem(self) -> Problem:
        stored = self.manifest["problem"]
        return Problem.from_dict(stored | {"id": self._problem_id or stored["id"]})

    @cached_property
    def _models(self) -> pd.DataFrame:
        return with_default_columns(self._read_by_model("models").set_index("model"))

    @cached_property
    def _scores(self) -> dict[str, pd.DataFrame]:
        stored = self._read("scores")
        return {
            split: pd.DataFrame(
                part.drop(columns="split").to_numpy(dtype=float),
                index=self._models.index,
                columns=part.columns.drop("split"),
            )
            for split, part in stored.groupby("split")
        }

    @cached_property
    def _curves(self) -> list[bytes]:
        return self._read("curves")["summary"].tolist()

    @cached_property
    def _calibrators(self) -> pd.DataFrame:
        return self._read_by_model("calibrators").set_index("model")

    def _row(self, model_id: str) -> pd.Series:
        return self._models.iloc[self._position(model_id)]

    def _position(self, model_id: str) -> int:
        if model_id not in self._models.index:
            raise NotFoundError(f'There is no model "{model_id}".')
        return self._models.index.get_loc(model_id)

    def _read_by_model(self, name: str) -> pd.DataFrame:
        """Read a table that holds model ids, which begin with the problem's id."""
        table, stored_id = self._read(name), self.manifest["problem"]["id"]
        if stored_id != self._problem.id and len(table):
            for column in table.columns.intersection(["model", "parent"]):
                table[column] = table[column].str.replace(stored_id, self._problem.id, n=1)
        return table

    def _read(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        with (
            self._reading(f"{name}.parquet") as path,
            pq.ParquetFile(path, page_checksum_verification=True) as file,
        ):
            return file.read(columns, use_threads=False).to_pandas()

    @contextmanager
    def _reading(self, file_name: str) -> Iterator[Path]:
        try:
            yield self.path / file_name
        except (OSError, ValueError, pa.ArrowException) as error:
            raise StorageError(
                f"{file_name} of the study in {self.path} is damaged or missing."
            ) from error


def bundled_folders(data: Path) -> list[StudyFolder]:
    """Open the studies under a folder, in display order."""
    folders = [StudyFolder(path.parent) for path in sorted(data.glob(f"[!.]*/{MANIFEST}"))]
    return sorted(folders, key=lambda folder: folder.manifest["position"])
