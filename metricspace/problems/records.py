"""The data model: a problem has models, and a model has scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import InputError, StorageError
from metricspace.metrics.curves import Summary
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import NOT_FEATURES, SLICE_PREFIX, Rows, Size
from metricspace.tasks.task import Task, task_of
from metricspace.wording import listed, quoted

ProblemOrigin = Literal["bundled", "study", "predictions", "table"]
ModelOrigin = Literal["study", "ensemble", "upload", "import"]

# A model's scores for the rows of each split ("validation", "test"), in the order of those rows.
# If multiclass, they are classes × rows.
Predictions = Mapping[str, NDArray[np.floating]]

MODEL_COLUMNS = (
    "name",
    "learner",
    "calibration",  # "none", or the name of a calibrator
    "params",  # JSON text
    "origin",
    "parent",  # the model that this one is a calibrated version of, or ""
    "has_predictions",
    "undefined",  # JSON text: why a test score is NaN, by metric id
    "output",  # JSON text: see `Model`
    "rule",  # JSON text: see `Model`
)
JSON_COLUMNS = ("params", "undefined", "output", "rule")

SPARE_PREFIX = "weight:"  # marks the weights that are not in use, in a table of rows


@dataclass(frozen=True)
class Problem:
    id: str
    name: str
    origin: ProblemOrigin
    description: str = ""
    positive: str = ""
    rules: Rules = field(default_factory=Rules)
    sizes: Mapping[str, Size] = field(default_factory=dict)  # by split; empty for a score table
    warnings: tuple[str, ...] = ()
    models: int = 0  # a study's calibrated variants and ensembles do not count
    weight: str = ""  # the user's name for the rows' column "weight"; empty if it is not used
    prevalence: float | None = None  # the share of positives that the classes are reweighted to
    slices: tuple[str, ...] = ()  # the columns kept to slice by; a study offers its features too
    spare_weights: tuple[str, ...] = ()  # columns that were the weights once, and are still kept
    settings_version: int = 0  # counts the changes to its settings and columns
    classes: tuple[str, ...] = ()  # only if there are more than two; a label is then an index here

    @property
    def task(self) -> Task:
        return task_of(self.classes)

    @property
    def is_study(self) -> bool:
        """Whether a study trained its models, and so stored each in every calibration."""
        return self.origin in ("bundled", "study")

    @property
    def has_rows(self) -> bool:
        """Whether it has labelled rows. A table of scores has none."""
        return bool(self.sizes)

    def rows_of(self, frame: pd.DataFrame, split: str) -> Rows:
        """Take a split from the problem's table of rows, with its weights and its columns."""
        columns = {name: name for name in frame if self.is_study and name not in NOT_FEATURES}
        columns |= {SLICE_PREFIX + name: name for name in self.slices}
        in_split = frame["split"] == split
        slice_columns = frame.loc[in_split, list(columns)].rename(columns=columns)
        frame = frame if self.weight else frame.drop(columns="weight", errors="ignore")
        ids = frame.loc[in_split, "id"].array if "id" in frame else None
        rows = replace(Rows.from_frame(frame, split, self.classes), ids=ids)
        return rows.with_columns(slice_columns).at_prevalence(self.prevalence)

    @property
    def weighting(self) -> str:
        """A description of how the rows are weighted, or "" if they are not."""
        if not (self.weight or self.prevalence):
            return ""
        size = self.sizes["test"]
        parts = [f"Rows are weighted by {quoted(self.weight)}."] if self.weight else []
        if self.prevalence:
            parts.append(f"Scores assume a prevalence of {100 * self.prevalence:.4g}%.")
        elif not self.classes:
            parts.append(f"The weighted prevalence is {100 * size.positive_rate:.3g}%.")
        parts.append(f"Effective size: {size.effective_size:,.0f} of {size.rows:,} test rows.")
        return " ".join(parts)

    def sized(self, frame: pd.DataFrame) -> "Problem":
        """Recompute the sizes of the splits, as after a change of weights or prevalence."""
        splits = [split for split in ("validation", "test") if (frame["split"] == split).any()]
        sizes = {split: self.rows_of(frame, split).size for split in splits}
        for split, size in sizes.items():
            if self.classes and size.classes_present < 2:
                raise InputError(
                    f"The {split} rows hold one class only. Scoring needs two or more."
                )
            if size.is_weighted and size.classes_present < 2:
                kind = "negative" if size.positives else "positive"
                raise InputError(
                    f"Every {kind} {split} row has a weight of 0. Scoring needs both classes."
                )
        return replace(self, sizes=sizes)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Problem":
        """Rebuild a problem from what `dataclasses.asdict` gave, after a trip through JSON."""
        if unknown := fields.keys() - cls.__dataclass_fields__.keys():
            raise StorageError(
                f"A problem has {listed(sorted(unknown))}, which needs a newer Metric Space."
            )
        nested: dict[str, Any] = {
            key: tuple(each) for key, each in fields.items() if isinstance(each, list)
        }
        nested |= {
            "rules": Rules(**fields["rules"]),
            "sizes": {split: Size(**size) for split, size in fields["sizes"].items()},
        }
        return cls(**{**fields, **nested})


@dataclass(frozen=True)
class ScoreTable:
    """Every model of a problem. The frames share one index, the model ids."""

    models: pd.DataFrame  # MODEL_COLUMNS
    test: pd.DataFrame  # one column per metric id, NaN where undefined
    validation: pd.DataFrame  # the same; all NaN for a model without validation scores


@dataclass(frozen=True)
class Model:
    id: str
    problem: str
    name: str
    learner: str
    calibration: str
    params: Mapping[str, Any]
    origin: ModelOrigin
    scores: Mapping[str, Mapping[str, float]]  # by split, then by metric id
    has_predictions: bool
    parent: str = ""
    seed: int | None = None
    note: str = ""
    undefined: Mapping[str, str] = field(default_factory=dict)  # why a test score is NaN
    added_by: str = ""
    added_at: str = ""
    # How the model's own output was converted to the stored scores. Empty if that is unknown.
    output: Mapping[str, Any] = field(default_factory=dict)
    # The decision rule of a calibrated version or an ensemble. Empty if it has none.
    rule: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class NewModel:
    """A scored model on its way into the workspace, which gives it its id."""

    name: str
    origin: ModelOrigin
    scores: Mapping[str, Mapping[str, float]]
    learner: str = "Uploaded"
    calibration: str = "none"
    params: Mapping[str, Any] = field(default_factory=dict)
    parent: str = ""
    note: str = ""
    undefined: Mapping[str, str] = field(default_factory=dict)
    curves: Summary | None = None
    predictions: Predictions | None = None
    output: Mapping[str, Any] = field(default_factory=dict)  # as in `Model`
    rule: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ModelDetails:
    """A learner and parameters to add to a stored model."""

    learner: str  # empty to leave it as it is
    params: Mapping[str, Any]  # merged into the model's parameters


@dataclass(frozen=True)
class BinEntry:
    """A deleted model or problem, which can still be restored."""

    kind: Literal["model", "problem"]
    id: str
    name: str
    problem_name: str
    binned_at: str


@dataclass(frozen=True)
class User:
    """The caller, by the name of their token, for the log and for `Model.added_by`."""

    name: str = "local"
    view_only: bool = False


def with_default_columns(models: pd.DataFrame) -> pd.DataFrame:
    """Give a table of models an empty `output` and `rule`, if it lacks those columns."""
    return models.assign(**{column: "{}" for column in ("output", "rule") if column not in models})


def problem_of(model_id: str) -> str:
    """Return the id of a model's problem, which is the part of the model's id before the dot."""
    return model_id.partition(".")[0]
