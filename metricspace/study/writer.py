"""Write a finished study as a folder that `StudyFolder` reads."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from metricspace.errors import ConflictError
from metricspace.problems.records import MODEL_COLUMNS, Problem, with_default_columns
from metricspace.study.folder import FORMAT, MANIFEST, SPLITS


@dataclass(frozen=True)
class Study:
    """A finished study in memory.

    `models` is indexed by id. Beside MODEL_COLUMNS it has seed, curves, calibrator, cross_fitted,
    and a column "<split>.<metric>" for each score.
    """

    problem: Problem
    models: pd.DataFrame
    # Uncalibrated; validation rows, then test rows. If multiclass, one class after another.
    predictions: Mapping[str, NDArray[np.float32]]
    robustness: pd.DataFrame
    run: Mapping[str, Any]
    rows: pd.DataFrame | None = None
    position: int = 0  # among the bundled problems


def split_scores(models: pd.DataFrame, split: str) -> pd.DataFrame:
    """Take one split's scores, with one column per metric id."""
    prefix = f"{split}."
    scores = models.loc[:, models.columns.str.startswith(prefix)]
    return scores.rename(columns=lambda name: name.removeprefix(prefix))


def require_replaceable(folder: Path) -> None:
    if folder.exists() and not (folder / MANIFEST).exists():
        raise ConflictError(f"{folder} exists and is not a study, so it will not be replaced.")


def write_study(study: Study, folder: Path) -> None:
    """Write a study's folder atomically, replacing any study that was there."""
    require_replaceable(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        draft = Path(scratch, "new")
        draft.mkdir()
        for name, table in _tables(study).items():
            _write_table(table, draft / f"{name}.parquet")
        manifest = {
            "format": FORMAT,
            "position": study.position,
            "problem": asdict(study.problem),
            "run": study.run,
            "sha256": {file.name: _checksum(file) for file in sorted(draft.iterdir())},
        }
        text = json.dumps(manifest, indent=2, ensure_ascii=False)
        (draft / MANIFEST).write_text(text + "\n", encoding="utf-8")
        if folder.exists():
            folder.rename(Path(scratch, "old"))
        draft.rename(folder)


def _tables(study: Study) -> dict[str, pd.DataFrame]:
    models = with_default_columns(study.models).rename_axis("model")
    stored_as = models["parent"].where(models["parent"] != "", models.index)
    models = models.assign(has_predictions=stored_as.isin(study.predictions.keys()))
    calibrated = models["has_predictions"] & (models["parent"] != "")
    tables = {
        "models": models[[*MODEL_COLUMNS, "seed"]].reset_index(),
        "scores": pd.concat(split_scores(models, split).assign(split=split) for split in SPLITS),
        "curves": models["curves"].to_frame("summary"),
        "predictions": pd.DataFrame({key: each.ravel() for key, each in study.predictions.items()}),
        "calibrators": models.loc[calibrated, ["calibrator", "cross_fitted"]].reset_index(),
        "robustness": study.robustness,
    }
    return tables if study.rows is None else tables | {"rows": study.rows}


def _write_table(table: pd.DataFrame, path: Path) -> None:
    # A tree's few distinct predictions pack best as a dictionary, a net's many byte by byte.
    varied = [
        name
        for name, column in table.items()
        if column.dtype == np.float32 and column.nunique() > len(table) / 8
    ]
    pq.write_table(
        pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata(),
        path,
        compression="zstd",
        compression_level=12,
        use_dictionary=list(table.columns.difference([*varied, "summary"])),
        use_byte_stream_split=varied,
        write_statistics=False,
        write_page_checksum=True,
    )


def _checksum(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
