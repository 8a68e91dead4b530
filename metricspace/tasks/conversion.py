"""Convert a model's own output to the scores that are evaluated."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.metrics.labels import class_key
from metricspace.metrics.multiclass.kinds import Scores, from_labels, softmax
from metricspace.wording import listed, quoted

Form = Literal["scores", "label", "label_with_confidence"]
Scale = Literal["raw", "probability", "percent", "log_probability", "logit"]
Mask = NDArray[np.bool_]

# The class, without rows, of a multiclass model's missing or unparsable answers.
NO_CLASS = "(no class)"

_SCALE_NAMES = {
    "raw": "score",
    "probability": "probability",
    "percent": "percentage",
    "log_probability": "log-probability",
    "logit": "logit",
}
_STEPS = {"percent": "divide by 100", "log_probability": "take exp", "logit": "apply softmax"}


@dataclass(frozen=True)
class Conversion:
    """What a model outputs, and how to turn that into scores. The default changes nothing.

    With a positive class the scores have shape (rows,), and otherwise (classes, rows).
    """

    form: Form = "scores"
    scale: Scale = "raw"  # of the scores, or of the confidence
    columns: tuple[str, ...] = ()  # the output's column names; a predicted label comes first
    column_classes: tuple[str, ...] = ()  # the class of each column; empty for the positive's alone
    classes: tuple[str, ...] = ()  # every class of the labels
    positive: str = ""  # empty for multiclass
    aliases: tuple[tuple[str, str], ...] = ()  # predicted labels spelled otherwise, and their class
    is_guessed: bool = False  # only its values, not its name or the user, made the column a model

    def to_dict(self) -> dict[str, Any]:
        """Return the fields in the types of JSON."""
        lists = {key: list(each) for key, each in asdict(self).items() if isinstance(each, tuple)}
        return asdict(self) | lists | {"aliases": dict(self.aliases)}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any] | None) -> "Conversion":
        """Reverse `to_dict`. A model that was stored without a conversion gets the default."""
        values: dict[str, Any] = {
            key: tuple(each) if isinstance(each, list) else each
            for key, each in (fields or {}).items()
        }
        values["aliases"] = tuple(dict(values.get("aliases", ())).items())
        return cls(**values)

    def describe(self) -> str:
        """Say what the model outputs, and the steps from there to its score."""
        unit, steps = _SCALE_NAMES[self.scale], [_STEPS[self.scale]] if self.scale in _STEPS else []
        positive = quoted(self.positive) if self.positive else "the positive class"
        if self.form == "label":
            output = "a predicted label"
            steps += [f"take 1 for {positive} and 0 otherwise"] if self.positive else []
        elif self.form == "label_with_confidence":
            output = f"a predicted label and its {unit}"
            steps += [f"turn them into the probability of {positive}"] if self.positive else []
        elif len(self.column_classes) > 1:
            output = f"one {unit} for each of {listed(self.column_classes)}"
            steps += [f"take the column of {positive}"] if self.positive else []
        elif self.is_complement:
            output = f"the {unit} of {quoted(self.column_classes[0])}"
            steps.append("subtract it from 1")
        else:
            output = f"the {unit} of {positive}"
        return f"{output}: {', then '.join(steps)}" if steps else output

    def apply(self, output: Any, y_true: Any = None) -> Scores:
        """Convert the model's output for new rows: an array, or a table with its columns.

        A predicted label that is missing or is no class is refused, unless `y_true` is given:
        then it counts as wrong. `y_true` is boolean, or for multiclass positions in `classes`.
        """
        columns = self.split(output)
        if self.form == "scores":
            if self.positive or not self.classes:
                return self._finite(self._binary_scores(columns))
            self._require_width(columns, len(self.column_classes or self.classes))
            return self._finite(self.convert(columns)[0])
        self._require_width(columns, 1 if self.form == "label" else 2)
        scores, failed = self.convert(columns)
        if failed.any() and y_true is None:
            row = int(failed.argmax())
            raise InputError(
                f"The predicted label at position {row} is {quoted(np.asarray(columns[0])[row])}, "
                f"which is none of {listed(self.classes)}."
            )
        return count_as_wrong(scores, failed, np.asarray(y_true), self.classes)

    def convert(self, columns: Sequence[Any]) -> tuple[Scores, Mask]:
        """Convert the output's columns, and mark the rows whose predicted label is not a class.

        The marked rows' scores are placeholders until `count_as_wrong` sets them.
        """
        if self.form != "scores":
            return self._from_labels(*columns)
        values = [_floats(column) for column in columns]
        scores = self._positive_score(values) if self.positive else self._class_scores(values)
        return scores, np.zeros(len(values[0]), dtype=bool)

    @property
    def is_complement(self) -> bool:
        """Whether the one column is the negative class's."""
        return bool(self.positive and self.column_classes) and (
            self.positive not in self.column_classes
        )

    def split(self, output: Any) -> list[Any]:
        """List the output's columns, in the order in which they were evaluated."""
        if isinstance(output, Mapping):
            output = pd.DataFrame(output)
        if isinstance(output, pd.DataFrame):
            output = output.rename(columns=str)
            if self.columns and set(self.columns) <= set(output.columns):
                output = output[list(self.columns)]
            elif self.column_classes and set(self.column_classes) == set(output.columns):
                output = output[list(self.column_classes)]
            return [column.to_numpy() for _, column in output.items()]
        values = np.atleast_1d(np.asarray(output, dtype=None if self.form == "scores" else object))
        return list(values.reshape(len(values), -1).T)

    def _require_width(self, columns: Sequence[Any], width: int) -> None:
        if len(columns) != width:
            raise InputError(
                f"The model's output has {width:,} column{'s' * (width > 1)} "
                f"({self.describe().partition(': ')[0]}), and this has {len(columns):,}."
            )

    def _binary_scores(self, columns: list[Any]) -> Scores:
        """Extract the positive class's scores, also from `predict_proba` or one column of it."""
        width, values = len(self.column_classes) or 1, [_floats(column) for column in columns]
        are_probabilities = all(((each >= 0) & (each <= 1)).all() for each in values)
        if len(values) == 1 < width and are_probabilities:
            return values[0]
        is_proba = are_probabilities and np.allclose(sum(values), 1, atol=0.01)
        if width == 1 and len(values) == len(self.classes) > 1 and is_proba:
            return values[self.classes.index(self.positive)]
        self._require_width(values, width)
        return self._positive_score(values)

    @staticmethod
    def _finite(scores: Scores) -> Scores:
        is_finite = np.isfinite(np.atleast_2d(scores)).all(axis=0)
        if not is_finite.all():
            raise InputError(f"The score at position {is_finite.argmin()} is not a finite number.")
        return scores

    @np.errstate(over="ignore", invalid="ignore")  # infinite logits give NaN, which is refused
    def _positive_score(self, columns: list[Scores]) -> Scores:
        is_named = self.positive in self.column_classes
        column = self.column_classes.index(self.positive) if is_named else 0
        if self.scale == "logit":
            logits = np.array(columns, dtype=np.float64)
            return 1 / np.exp((logits - logits[column]).clip(-700, 700)).sum(axis=0)
        score = self._unscaled(columns[column])
        return _complement(score) if self.is_complement else score

    @np.errstate(invalid="ignore")
    def _class_scores(self, columns: list[Scores]) -> Scores:
        places = {name: place for place, name in enumerate(self.classes)}
        scores = np.empty((len(self.classes), len(columns[0])), np.result_type(*columns))
        is_log = self.scale in ("logit", "log_probability")
        if len(columns) < len(self.classes):  # a class without a column is never predicted
            lowest = np.min(columns, axis=0) - 1 if self.scale == "raw" else 0
            scores[:] = -np.inf if is_log else lowest
        for name, column in zip(self.column_classes or self.classes, columns, strict=True):
            scores[places[name]] = column
        if is_log:
            return softmax(scores)
        if self.scale != "raw":
            sums = scores.sum(axis=0, dtype=np.float64)
            # Exact sums are left alone: dividing by them could break ties.
            np.divide(scores, sums, out=scores, where=np.abs(sums - 1) > 1e-6)
        return scores

    def _unscaled(self, values: Scores) -> Scores:
        if self.scale == "log_probability":
            return np.exp(values.astype(np.float64).clip(max=1))
        return values.astype(np.float64) / 100 if self.scale == "percent" else values

    def _from_labels(self, labels: Any, confidence: Any = None) -> tuple[Scores, Mask]:
        codes, spellings = pd.factorize(labels)
        exact = {name: place for place, name in enumerate(self.classes)}
        exact |= {alias: exact[name] for alias, name in self.aliases}
        loose = {class_key(name): place for name, place in exact.items()}
        known = [exact.get(str(each), loose.get(class_key(str(each)), -1)) for each in spellings]
        places = np.array([*known, -1])[codes]
        failed = places < 0
        if confidence is not None:
            confidence = self._unscaled(_floats(confidence)).astype(np.float64).clip(max=1)
            # A failed answer is wrong with the model's usual confidence.
            usual = np.median(confidence[~failed]) if not failed.all() else 1
            confidence = np.where(failed, max(usual, 0.51), confidence)
        if not self.positive:
            places[failed] = exact.get(NO_CLASS, 0)
            return from_labels(places, len(self.classes), confidence), failed
        is_positive = places == exact[self.positive]
        if confidence is None:
            return is_positive.astype(np.float64), failed
        return self._finite(np.where(is_positive, confidence, _complement(confidence))), failed


def count_as_wrong(scores: Scores, failed: Mask, y_true: NDArray, classes: Sequence[str]) -> Scores:
    """Make the failed rows of one model's scores wrong: the other class of two, or no class."""
    if not failed.any() or NO_CLASS in classes:
        return scores
    scores, rows = scores.copy(), np.flatnonzero(failed)
    if scores.ndim == 1:
        confidence = np.maximum(scores[rows], 1 - scores[rows])
        scores[rows] = np.where(y_true[rows] == 1, 1 - confidence, confidence)
    else:
        confidence = np.abs(np.nanmax(scores[:, rows], axis=0))
        scores[:, rows] = np.nan
        scores[(y_true[rows] == 0).astype(np.intp), rows] = -confidence  # see `unanswered`
    return scores


def _floats(column: Any) -> Scores:
    """Convert a column to float32 if it is float16 or float32, and otherwise to float64."""
    values = np.asarray(column)
    is_short = values.dtype in (np.float16, np.float32)
    try:
        return values.astype(np.float32 if is_short else np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"The model's scores must be numbers: {error}") from None


def _complement(values: Scores) -> Scores:
    # Rounded, so that 1 − 0.7 ties with 0.3.
    return (1 - values.astype(np.float64).clip(-1e9, 1e9)).round(15)
