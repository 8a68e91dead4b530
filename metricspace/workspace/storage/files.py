"""The workspace's predictions, rows and study folders: written once, named by the catalog."""

import hashlib
import secrets
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from metricspace.disk import make_folder, sync
from metricspace.errors import StorageError
from metricspace.problems.records import Predictions

FILES_FOLDER = "files"


class NewFiles:
    """The files of one write. They count only once the database's commit refers to them."""

    def __init__(self, workspace: Path) -> None:
        self._folder = workspace / FILES_FOLDER
        self._paths: list[Path] = []

    def add_predictions(self, predictions: Predictions) -> str:
        sizes = [scores.shape[-1] for scores in predictions.values()]
        codes = np.repeat(np.arange(len(sizes), dtype=np.int8), sizes)
        split = pa.DictionaryArray.from_arrays(codes, list(predictions))
        scores = np.concatenate(list(predictions.values()), axis=-1)
        if scores.ndim == 1:
            columns = {"score": scores.astype(np.float64)}
        else:  # one column per class, named by the class's index
            columns = {str(number): each for number, each in enumerate(scores)}
        return self._add_table(pa.table({"split": split, **columns}), use_dictionary=["split"])

    def add_rows(self, rows: pd.DataFrame) -> str:
        return self._add_table(pa.Table.from_pandas(rows, preserve_index=False))

    def add_folder(self, source: Path) -> str:
        target = self._reserve(secrets.token_hex(16))
        shutil.copytree(source, target)
        return target.name

    def sync(self) -> None:
        for path in self._paths:
            for member in [*path.rglob("*"), path]:
                sync(member)
        if self._paths:
            sync(self._folder)

    def discard(self) -> None:
        for path in self._paths:
            remove(path)

    def _add_table(self, table: pa.Table, use_dictionary: bool | list[str] = True) -> str:
        sink = pa.BufferOutputStream()
        pq.write_table(table, sink, compression="zstd", use_dictionary=use_dictionary)
        content = sink.getvalue()
        # The random part gives models with equal predictions separate files, to delete separately.
        path = self._reserve(f"{_checksum(content)}-{secrets.token_hex(4)}.parquet")
        path.write_bytes(content)
        return path.name

    def _reserve(self, name: str) -> Path:
        self._paths.append(make_folder(self._folder) / name)
        return self._paths[-1]


def read_predictions(path: Path, model_name: str) -> Predictions:
    table = _read_table(
        path,
        f'The predictions of "{model_name}" are damaged or missing. Its scores and all other '
        "models are intact. Add the same file again, or restore a backup.",
    )
    splits, columns = table["split"].combine_chunks(), [x.to_numpy() for x in table.columns[1:]]
    scores = columns[0] if "score" in table.column_names else np.stack(columns)
    codes, names = splits.indices.to_numpy(), splits.dictionary.to_pylist()
    return {name: scores.compress(codes == code, axis=-1) for code, name in enumerate(names)}


def read_rows(path: Path, problem_name: str) -> pd.DataFrame:
    message = f'The rows of "{problem_name}" are damaged or missing. Restore a backup.'
    return _read_table(path, message).to_pandas()


def is_intact(path: Path) -> bool:
    return _checked_content(path) is not None


def referenced_files(db: sqlite3.Connection) -> set[str]:
    query = """
        SELECT predictions_file FROM models UNION SELECT file FROM kept_predictions
        UNION SELECT rows_file FROM problems UNION SELECT study_folder FROM problems
    """
    return {name for (name,) in db.execute(query) if name}


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def _checked_content(path: Path) -> bytes | None:
    try:
        content = path.read_bytes()
    except OSError:
        return None
    return content if path.name.startswith(_checksum(content)) else None


def _read_table(path: Path, message_if_damaged: str) -> pa.Table:
    content = _checked_content(path)
    if content is None:
        raise StorageError(message_if_damaged)
    return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
