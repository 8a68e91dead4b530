"""Match a file's cases to the rows of a problem: a new one, or one whose rows are known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.ids import are_row_numbers, positions_in
from metricspace.inputs.known_rows import MADE_UP_ID, KnownRows
from metricspace.inputs.predictions import Predictions
from metricspace.inputs.questions import OtherProblemError, OtherWeightsError, Question
from metricspace.inputs.roles.profile import ENOUGH_ROWS, Separation, agreement, separation
from metricspace.inputs.row_columns import differing_weights
from metricspace.metrics.labels import are_conventional
from metricspace.metrics.rows import ROW_COLUMNS, SLICE_PREFIX
from metricspace.wording import counted, listed, quoted

Positions = NDArray[np.intp]
SCORED_SPLITS = ("validation", "test")
_MOST_CASES_RANKED = 20_000
_MOST_MODELS_RANKED = 3
_MOST_MODELS_TRIED = 20


@dataclass(frozen=True, eq=False)
class Alignment:
    rows: pd.DataFrame  # the problem's: id, split, label, and whatever else it keeps
    cases: dict[str, Positions]  # by split, the file's case for each of the problem's rows
    scores: NDArray[np.floating]  # as the file's, with failed answers counted as wrong
    notices: list[str]
    how_read: str
    # Whether ids or labels show that these are the problem's rows, and not only as many.
    is_confirmed: bool = True
    matched_by: str = ""


def as_new_problem(file: Predictions) -> Alignment:
    """Make the file's cases the rows of a new problem."""
    rows = file.rows.drop(columns="index", errors="ignore")
    notices = []
    if "id" not in rows:
        rows["id"] = MADE_UP_ID + pd.Series(np.arange(1, len(rows) + 1)).astype("str")
    if "split" not in rows:
        rows["split"] = "test"
    elif not (rows["split"] == "test").any():
        rows["split"] = "test"
        notices.append("The file has no test rows, so its validation rows are used as test rows.")
    if "fold" in rows:
        rows["fold"] = pd.factorize(rows["fold"], sort=True)[0]
    cases = {split: np.flatnonzero(rows["split"] == split) for split in SCORED_SPLITS}
    columns = [name for name in ROW_COLUMNS if name in rows]
    columns += [SLICE_PREFIX + name for name in file.roles.slices]
    cases = {split: each for split, each in cases.items() if len(each)}
    for split, each in cases.items():
        if np.ptp(rows["label"].to_numpy()[each]) == 0:
            needs = "two or more" if file.classes else "both positive and negative rows"
            raise InputError(
                f"{file.origin.source}: the {split} rows have only one class. "
                f"Scoring needs {needs}."
            )
    return Alignment(rows[columns], cases, file.scores, notices, file.how_read)


def align(file: Predictions, known: KnownRows, may_have_more: bool = False) -> Alignment:
    """Match the file to known rows: every test row, and all validation rows or none."""
    targets, key = _find_targets(file, known)
    by_position = f"The rows were matched to those of {known.name} by position, without ids."
    notices = [] if key else [by_position]
    if (unknown := targets < 0).any():
        if not (may_have_more or file.reading.options.drop_missing):
            raise _unknown_ids(file, known, targets)
        notices.append(f"Dropped {counted(int(unknown.sum()), 'row')} with an unknown id.")
    case_of_row = np.full(len(known.rows), -1)
    case_of_row[targets[~unknown]] = np.flatnonzero(~unknown)
    by_split = {
        split: case_of_row[(known.rows["split"] == split).to_numpy()]
        for split in ("train", *SCORED_SPLITS)
    }
    if trained := int((by_split.pop("train") >= 0).sum()):
        notices.append(f"Left out {counted(trained, 'training row')}.")
    if (by_split["validation"] < 0).all():
        del by_split["validation"]
    for split, cases in reversed(by_split.items()):
        if (cases < 0).any():
            raise _refusal(known, _missing_ids(file, known, split, cases < 0))
    is_confirmed = "label" in file.rows
    if is_confirmed:
        _check_labels(file, known, targets)
    else:
        labels = np.where(unknown, -1, known.rows["label"].to_numpy(np.intp)[targets])
        is_confirmed = _check_possible_truths(file, known, targets)
        file, warnings = file.against(labels)
        notices += warnings
        if not is_confirmed:
            is_confirmed = _check_same_rows(file, known, labels, bool(key))
    if known.weight and "weight" in file.rows:
        _check_weights(file, known, by_split)
    key = key or "position"
    how_read = file.describe(known.name, key)
    return Alignment(known.rows, by_split, file.scores, notices, how_read, is_confirmed, key)


def _check_same_rows(
    file: Predictions, known: KnownRows, labels: NDArray[np.intp], has_key: bool
) -> bool:
    """Whether more than their numbering shows unlabelled rows to be the problem's.

    Any new rows can be numbered from 0. If the scores are then unrelated to the labels, ask.
    """
    if not known.is_uploaded or (has_key and not are_row_numbers(known.rows["id"])):
        return has_key
    if len(labels) < ENOUGH_ROWS or file.reading.options.same_rows:
        return has_key
    rows = np.flatnonzero(labels >= 0)[:: max(1, len(labels) // _MOST_CASES_RANKED)]
    fits = []
    for scores in file.scores[:_MOST_MODELS_TRIED, ..., rows]:
        values = np.nanargmax(scores, axis=0) if file.classes else scores
        if np.ptp(values) and file.classes:
            fits.append(agreement(labels[rows], values))
        elif np.ptp(values):
            fit = separation(labels[rows] == 1, values)
            fits.append(np.inf if fit.strength > 0.2 else abs(fit.z))
    if not fits or max(fits) > 3:
        return has_key
    raise Question(
        f"{file.origin.source} has no labels, and only row numbers tie it to {known.name}, whose "
        "labels its scores predict no better than chance. If these are new rows, add their labels "
        "and make a new problem. If they are the same rows, say so with --same-rows.",
        "same_rows",
    )


def _find_targets(file: Predictions, known: KnownRows) -> tuple[Positions, str]:
    """Find each case's position among the known rows, or -1, and the column that gives it."""
    roles = file.roles
    has_real_ids = not known.rows["id"].iloc[0].startswith(MADE_UP_ID)
    if "label" in file.rows and known.is_uploaded:  # the labels will check a match by position
        has_real_ids = has_real_ids and not are_row_numbers(known.rows["id"])
    if "id" in file.rows:
        targets = _by_id(file, known, file.rows["id"])
        if roles.is_id_guessed:  # it may be some other id, such as an order's
            is_key = targets.min() >= 0 or (known.is_uploaded and targets.max() >= 0)
        else:
            is_key = has_real_ids or targets.max() >= 0
        if is_key:
            return targets, quoted(roles.id)
    has_own_ids = "id" in file.rows and not roles.is_id_guessed
    if "index" in file.rows and not has_own_ids and not _is_in_order(file.rows["index"]):
        index = file.rows["index"]
        if index.is_unique and (targets := _by_id(file, known, index)).min() >= 0:
            return targets, "the index column"
        if "label" not in file.rows:
            raise InputError(
                f"{file.origin.source} has no id column, and its index shows that the rows were "
                "reordered. Save it with the id column."
            )
    return _by_position(file, known), ""


def _is_in_order(index: pd.Series) -> bool:
    """Whether the index counts up, perhaps restarting as it does after pandas.concat."""
    numbers = pd.to_numeric(index, errors="coerce").to_numpy(dtype=float).clip(-1e18, 1e18)
    return bool(np.isfinite(numbers).all() and (np.diff(numbers) <= 0).sum() <= len(numbers) / 50)


def _by_id(file: Predictions, known: KnownRows, ids: pd.Series) -> Positions:
    known_ids = known.rows["id"]
    if not (ids.is_unique and known_ids.is_unique):
        # Each split numbers its rows from the start.
        ids = file.rows.get("split", "test") + " " + ids
        known_ids = known.rows["split"].astype("str") + " " + known_ids
    return positions_in(known_ids, ids)


def _by_position(file: Predictions, known: KnownRows) -> Positions:
    splits = known.rows["split"]
    wanted = {split: np.flatnonzero(splits == split) for split in SCORED_SPLITS}
    count = len(file.rows)
    if "split" in file.rows and len(wanted["validation"]):
        targets = np.empty(count, dtype=np.intp)
        for split, cases in file.rows.groupby("split").indices.items():
            if len(cases) != len(wanted[split]):
                raise _wrong_count(file, known, len(cases), split, len(wanted[split]))
            targets[cases] = wanted[split]
        return targets
    if count == len(wanted["test"]):
        return wanted["test"]
    # Which split comes first would be a guess, unless labels or an earlier file show it.
    both = np.flatnonzero(splits != "train")
    if count == len(both) and (known.is_uploaded or "label" in file.rows):
        return both
    raise _wrong_count(file, known, count, "test", len(wanted["test"]))


def _refusal(known: KnownRows, message: str) -> InputError:
    return OtherProblemError(message) if known.is_uploaded else InputError(message)


def _wrong_count(
    file: Predictions, known: KnownRows, count: int, split: str, wanted: int
) -> InputError:
    return _refusal(
        known,
        f"{file.origin.source} has {counted(count, 'row')} where {known.name} has "
        f"{counted(wanted, f'{split} row')}, and there are no ids to match them by. Add the id "
        "column, or give exactly those rows, in their order.",
    )


def _missing_ids(
    file: Predictions, known: KnownRows, split: str, missing: NDArray[np.bool_]
) -> str:
    ids = known.rows["id"][known.rows["split"] == split][missing]
    return (
        f"{file.origin.source} is missing {len(ids):,} of the {len(missing):,} {split} ids of "
        f"{known.name}: {listed(ids)}. Every one is needed."
    )


def _unknown_ids(file: Predictions, known: KnownRows, targets: Positions) -> InputError:
    ids = file.rows["id"][targets < 0]
    message = (
        f"{file.origin.where(int(targets.argmin()))}: {counted(len(ids), 'id')} unknown to "
        f"{known.name}: {listed(ids)}."
    )
    missing = ~np.isin(np.flatnonzero(known.rows["split"] == "test"), targets)
    if missing.any():
        return _refusal(known, f"{message} {_missing_ids(file, known, 'test', missing)}")
    return Question(f"{message} Remove them, or drop them with --drop-missing.", "drop_missing")


def _check_labels(file: Predictions, known: KnownRows, targets: Positions) -> None:
    matched = targets >= 0
    differs = matched & (file.rows["label"].to_numpy() != known.rows["label"].to_numpy()[targets])
    if not differs.any():
        return
    column = file.roles.label or ""
    if differs.sum() == matched.sum() and file.positive:
        raise Question(
            f"{file.origin.source}: with {quoted(file.positive)} as the positive class, every "
            f"label is the opposite of the one in {known.name}. Name the other with --positive.",
            "positive",
            [name for name in file.reading.classes if name != file.positive],
        )
    row = int(differs.argmax())
    which = f" of id {quoted(file.rows['id'].iloc[row])}" if "id" in file.rows else ""
    raise _refusal(
        known,
        f"{file.origin.where(row, column)}: the label{which} does not match the one in "
        f"{known.name}. In all, {differs.sum():,} of {matched.sum():,} labels differ.",
    )


def _check_weights(file: Predictions, known: KnownRows, by_split: dict[str, Positions]) -> None:
    column = file.roles.weight or ""
    for split, cases in by_split.items():
        theirs = known.rows["weight"][known.rows["split"] == split].to_numpy()
        differs = differing_weights(file.rows["weight"].to_numpy()[cases], theirs)
        if differs.any():
            raise OtherWeightsError(
                f"{file.origin.where(int(cases[differs].min()), column)}: {quoted(column)} does "
                f"not match the weights of {known.name}, on {differs.sum():,} of {len(cases):,} "
                f"{split} rows. To use the problem's, leave it out with --ignore {quoted(column)}. "
                "To replace them for all its models, change its settings.",
                "ignore",
                [column],
            )


def _check_possible_truths(file: Predictions, known: KnownRows, targets: Positions) -> bool:
    """Whether an unnamed label column agrees with the problem's. One that does not is refused."""
    truths = file.reading.possible_truths
    if not truths or file.classes:
        return False
    cases = np.flatnonzero(targets >= 0)
    labels = known.rows["label"].to_numpy()[targets[cases]] == 1
    members = {
        column: [classes.codes[cases] == code for code in range(len(classes.names))]
        for column, classes in truths.items()
    }
    if any(np.array_equal(rows, labels) for each in members.values() for rows in each):
        return True
    step = max(1, len(cases) // _MOST_CASES_RANKED)
    scores = file.scores[:_MOST_MODELS_RANKED, cases[::step]]

    def best_fit(classes: list[NDArray[np.bool_]]) -> Separation:
        fits = [separation(rows[::step], values) for rows in classes for values in scores]
        return max(fits, key=lambda fit: fit.strength if fit.is_beyond_chance else 0)

    fit = best_fit([labels])
    for column, classes in truths.items():
        own_fit = best_fit(members[column] if len(classes.names) > 2 else members[column][:1])
        is_truth = own_fit.is_beyond_chance and abs(own_fit.z) > max(4, abs(fit.z))
        if len(classes.names) == 2:
            # A binary feature is no label, if the scores plainly predict the problem's labels.
            likeness = separation(labels, members[column][0].astype(float)).strength
            is_truth |= own_fit.is_beyond_chance and own_fit.strength > fit.strength
            is_truth |= likeness > 0.25 or (are_conventional(classes.names) and abs(fit.z) < 4)
        if is_truth:
            raise OtherProblemError(
                f"{file.origin.source}: {quoted(column)} looks like the file's own labels, and "
                f"does not match those of {known.name}. If it is not a label, leave it out with "
                "--ignore.",
                otherwise=("ignore", column),
            )
    return False
