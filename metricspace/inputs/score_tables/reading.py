"""A model × metric table, read into models whose scores are in our units."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.errors import InputError, TooLargeError
from metricspace.inputs.formats.cells import is_among
from metricspace.inputs.formats.limits import Limits
from metricspace.inputs.formats.table import Table
from metricspace.inputs.questions import Question
from metricspace.inputs.score_tables.columns import NOT_KNOWN
from metricspace.inputs.score_tables.layouts import left_out, models_in_rows
from metricspace.inputs.score_tables.metric_names import STATE, parse_metric_name
from metricspace.inputs.score_tables.metrics import Column
from metricspace.inputs.score_tables.models import describe_models, merge_folds, with_names
from metricspace.inputs.score_tables.regression import refuse_regression
from metricspace.metrics.registry import Metric
from metricspace.metrics.standard import STANDARD
from metricspace.wording import Caution, counted, listed, listing, quoted

MOST_MODELS = 500_000
MOST_PROBLEMS = 200
_MOST_LISTED = 6
_UNFINISHED = ("pruned", "fail", "failed", "crashed", "killed", "running", "error")
# Only a model that is wrong on every row, or sure and right on every row, scores 0 on these.
_NEVER_ZERO = ("AUC", "AP", "APR", "MXE", "BRI", "RMS")


class ColumnQuestion(Question):
    """Asks for the roles of some columns. Any of `answers` would settle the first."""

    def __init__(self, message: str, columns: Iterable[str], answers: Iterable[str]) -> None:
        super().__init__(message, "column", columns)
        self.answers = tuple(answers)


@dataclass(frozen=True)
class ScoredModels:
    models: pd.DataFrame  # name, learner, calibration, problem ("" without such a column), params
    scores: dict[str, pd.DataFrame]  # "test" and perhaps "validation": one column per metric id
    metrics: list[Metric]
    notices: list[str]
    how_read: str
    warnings: list[str]  # those notices that stay true of the problem


def read_score_table(table: Table, columns: Sequence[Column], limits: Limits) -> ScoredModels:
    """Read the models and scores. Validation scores stand in if there are no test scores."""
    table = models_in_rows(table)
    scored = [column for column in columns if column.metric]
    _check_size(table, len(scored), limits)
    refuse_regression(table, columns)
    _check_answered(table, columns)
    scores, notices = _scores(table, scored)
    stand_in = _validation_stands_in(scored, scores)
    kept = np.zeros(len(table), dtype=bool)
    for split in scores if stand_in else ["test"]:
        kept |= scores[split].notna().any(axis=1).to_numpy()
    if not kept.any():
        raise InputError(" ".join([f"{table.source} holds no model with a score.", *table.notices]))
    if not kept.all():
        has_other = any(frame[~kept].notna().any(axis=None) for frame in scores.values())
        notices.append(left_out(table, ~kept, f"without a {'test ' * has_other}score"))
    notices += _unfinished(table, kept)

    rows = describe_models(table, columns)[kept]
    _check_problems(table, rows["problem"])
    scores = {split: frame[kept].dropna(axis=1, how="all") for split, frame in scores.items()}
    scores = {split: frame for split, frame in scores.items() if frame.shape[1]}
    models, scores = merge_folds(table, columns, rows, scores)
    if len(models) < len(rows):
        notices.append("Each model's scores are the means over its folds.")
    models = with_names(table, columns, models).fillna({"learner": "Imported"})
    repeated = models["name"][models.duplicated(["problem", "name", "calibration"])].unique()
    if len(repeated):
        notices.append(f"Several rows are named {listed(repeated, most=3)}. Each is a model.")

    warnings = _validation_warnings(scored, scores, stand_in)
    stored = {metric_id for frame in scores.values() for metric_id in frame}
    metrics = {each.metric.id: each.metric for each in scored if each.metric}
    return ScoredModels(
        models,
        {"test": pd.concat(scores.values(), axis=1)} if stand_in else scores,
        [metric for metric in metrics.values() if metric.id in stored],
        [*table.notices, *warnings, *notices, *column_notices(columns)],
        how_read(len(models), columns, scores),
        warnings if stand_in else [],
    )


def read_model_details(table: Table, columns: Sequence[Column]) -> pd.DataFrame:
    """Read each model's name, learner (or NaN) and params. The table needs no scores."""
    table = models_in_rows(table)
    models, _ = merge_folds(table, columns, describe_models(table, columns), {})
    return with_names(table, columns, models)[["name", "learner", "params"]]


def how_read(models: int, columns: Sequence[Column], scores: dict[str, pd.DataFrame]) -> str:
    """One line: the models, what names them, the metrics of each split, and the parameters."""
    named = {each.role: quoted(each.name) for each in columns}
    parts = [f"Models: {models:,}, named by {named.get('name', 'their parameters')}."]
    if "learner" in named:
        parts.append(f"Learner: {named['learner']}.")
    for split in sorted(scores):
        sources = {e.metric.id: e for e in columns if e.metric and e.split == split}
        shown = [sources[key].title for key in scores[split]]
        if len(shown) <= 3:
            shown = [f"{sources[k].title} from {quoted(sources[k].name)}" for k in scores[split]]
        parts.append(f"{split.capitalize()} scores: {_some(shown, 8)}.")
    if parameters := [each.name for each in columns if each.role == "parameter"]:
        many = counted(len(parameters), "column")
        parts.append(f"Parameters: {listed(parameters) if len(parameters) <= 3 else many}.")
    return " ".join(parts)


def column_notices(columns: Iterable[Column]) -> list[str]:
    """List what was guessed about the columns, each guess once, and which are not used."""
    concerned = defaultdict(list)
    for column in columns:
        if column.notice or column.role == "ignore":
            concerned[column.notice or "Columns not used: {}."].append(column.name)
    notices = []
    for notice, names in concerned.items():
        text = notice.replace("{}", listed(names, most=_MOST_LISTED))
        notices.append(Caution(text, notice.option) if isinstance(notice, Caution) else text)
    return notices


def _some(words: list[str], most: int) -> str:
    return listing(words[:most] + [f"{len(words) - most:,} more"] * (len(words) > most))


def _validation_stands_in(columns: Sequence[Column], scores: dict[str, pd.DataFrame]) -> bool:
    """Whether the table shows no sign of a test set apart from its validation set."""
    if "test" not in scores:
        return True
    if (
        "validation" not in scores
        or scores["test"].columns.isin(scores["validation"].columns).any()
    ):
        return False
    tested = [each.name for each in columns if each.split == "test"]
    return not any(parse_metric_name(name).split for name in tested)


def _validation_warnings(
    columns: Sequence[Column], scores: dict[str, pd.DataFrame], stand_in: bool
) -> list[str]:
    titles = {column.metric.id: column.title for column in columns if column.metric}
    lone = [titles[k] for k in scores.get("validation", ()) if k not in scores.get("test", ())]
    lack = f"The table has no test scores of {_some(lone, _MOST_LISTED)}"
    if not lone or not stand_in:
        return [f"{lack}, only validation scores."] if lone else []
    optimistic = "They are optimistic for a model that was selected on them."
    return [Caution(f"{lack}, so validation scores are shown in their place. {optimistic}")]


def _unfinished(table: Table, kept: np.ndarray) -> list[str]:
    for name in filter(STATE.__contains__, table.names):
        if (rows := is_among(table.cells(name), _UNFINISHED) & kept).any():
            first = int(rows.argmax())
            text = (
                f"{counted(int(rows.sum()), 'run')} did not finish, and may have only an early "
                f"score: the first is {quoted(table.cell(first, name))}, at {table.where(first)}."
            )
            return [Caution(text)]
    return []


def _check_size(table: Table, metrics: int, limits: Limits) -> None:
    if len(table) > MOST_MODELS or len(table) * metrics > limits.scores:
        raise TooLargeError(
            f"{table.source} has more than the limit of {MOST_MODELS:,} models or "
            f"{limits.scores:,} scores in a score table. Split it."
        )


def _check_answered(table: Table, columns: Sequence[Column]) -> None:
    scored = [each for each in columns if each.metric]
    if unknown := [column for column in columns if column.role == "unknown"]:
        # Leaving a column out helps only if some scores remain.
        is_needed = not scored and len(unknown) == 1
        raise ColumnQuestion(
            f"{table.source}: {question_about(unknown)}",
            [column.name for column in unknown],
            [role for role in unknown[0].answers if role != "ignore" or not is_needed],
        )
    if not scored:
        raise InputError(
            f"{table.source} has no column of scores. A score table has one row per model and one "
            f"column per metric; this one has {listed(table.names)}."
        )


def question_about(unknown: Sequence[Column]) -> str:
    """Write one question for all the columns whose role is unknown."""
    nameless = [each.name for each in unknown if each.meaning == NOT_KNOWN]
    doubts = [f"{quoted(e.name)} ({e.meaning})" for e in unknown if e.meaning != NOT_KNOWN]
    parts = []
    if nameless:
        parts.append(
            f"No column is named as a known metric. Say which metric is in "
            f"{'one or more of ' * (len(nameless) > 1)}{listed(nameless, most=_MOST_LISTED)}, or, "
            "for one of your own, whether higher or lower is better."
        )
    if doubts:
        parts.append(f"Say what is in {_some(doubts, 3)}.")
    return " ".join(parts)


def _check_problems(table: Table, problems: pd.Series) -> None:
    blank = problems == ""
    if blank.any() and not blank.all():
        raise InputError(f"{table.where(int(blank.idxmax()))}: the problem is blank. Fill it in.")
    if problems.nunique() > MOST_PROBLEMS:
        raise TooLargeError(f"{table.source} has more than the limit of {MOST_PROBLEMS} problems.")


def _scores(table: Table, columns: list[Column]) -> tuple[dict[str, pd.DataFrame], list[str]]:
    splits: dict[str, dict[str, np.ndarray]] = {}
    notices = []
    for column in columns:
        values = table.numbers(column.name) * column.factor + 0.0  # −0.0 becomes 0.0
        if infinite := int(np.isinf(values).sum()):
            notices.append(
                f"{quoted(column.name)}: {counted(infinite, 'infinite score')} left out."
            )
            values[np.isinf(values)] = np.nan
        if column.metric and not np.isnan(values).all():
            earlier = splits.setdefault(column.split, {}).get(column.metric.id, values)
            splits[column.split][column.metric.id] = np.where(np.isnan(earlier), values, earlier)
    frames = {split: pd.DataFrame(values) for split, values in splits.items()}
    for frame in frames.values():
        notices += _blank_placeholders(table, frame)
    return {key: frame for key, frame in frames.items() if frame.notna().any(axis=None)}, notices


def _blank_placeholders(table: Table, scores: pd.DataFrame) -> list[str]:
    """Replace with NaN the zeros that some tools write for a model without probabilities."""
    notices = []
    accuracy = scores.get("ACC", pd.Series(np.nan, scores.index))
    for key in scores.columns.intersection(_NEVER_ZERO):
        is_loss = not STANDARD[key].higher_is_better
        zeros = (scores[key] == 0) & (accuracy < 1 if is_loss else accuracy != 0)
        if zeros.any():
            scores.loc[zeros, key] = np.nan
            notices.append(
                f"{STANDARD[key].name} is exactly 0 in {counted(int(zeros.sum()), 'row')}, the "
                f"first at {table.where(int(zeros.idxmax()))}. That is read as “not measured”."
            )
    return notices
