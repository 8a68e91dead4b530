"""Find the columns that describe the rows: ids, splits, folds, groups and weights."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from metricspace.errors import InputError
from metricspace.inputs.formats.table import Table
from metricspace.inputs.ids import codes_of, combined, count_of, is_unique, positions_in, read_ids
from metricspace.inputs.known_rows import KnownRows
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.questions import Question
from metricspace.inputs.roles import names
from metricspace.inputs.roles.kinds import Kind, kind_of
from metricspace.inputs.roles.profile import Profile
from metricspace.inputs.roles.reading import SINGLE_ROLES, Reading, Roles
from metricspace.inputs.roles.splits import names_splits
from metricspace.wording import Caution, quoted

_HANDFUL = 10
_FEWEST_SUBJECTS = 5
_MANY_VALUES = 20
_RESAMPLE_NAME = r"(?i)(fold|resample|bootstrap|repeat)[ _-]?\d+"
# An id of one of these repeats without tying rows together.
_NO_SUBJECT = names.Names("class label category target type model run fold seed task true pred")


def find_keys(table: Table, options: ReadingOptions, known: KnownRows | None = None) -> Roles:
    """Assign the roles that the user gave, and then those that the columns' names give."""
    roles = _named_by_user(table, options, known)
    slices = list(dict.fromkeys(map(table.find, options.slice)))
    if roles.label in slices:
        raise InputError(f"{table.source}: the label {quoted(roles.label)} cannot be a slice.")
    if known and not roles.weight and known.weight in roles.free:
        roles = roles.claiming("weight", known.weight)
    settled = [
        c for c in (known.settled if known else ()) if not (c in names.LABEL or c in names.SCORE)
    ]
    for role, column in _by_name(table, roles.free):
        is_kept = column in (*slices, *settled)
        if role == "group" and _is_slice(table, column, _MANY_VALUES if is_kept else _HANDFUL):
            slices += [column] * (not is_kept and not known)
            roles = roles.without([column])
        elif role == "model" and is_kept:
            continue
        elif getattr(roles, role) is None and column in roles.free:
            roles = roles.claiming(role, column)
    roles = replace(roles.without([*slices, *settled]), slices=tuple(slices))
    if not roles.id and (guess := _guess_id(table, roles, known)):
        roles = replace(roles.claiming("id", guess), is_id_guessed=True)
    return roles


def find_subject(
    table: Table, columns: Iterable[str] | None = None, within: NDArray[np.intp] | None = None
) -> str | None:
    """Find the column that names a patient, user or session with several rows.

    Such rows are not independent, so the column is to be their group. Of several, such as a
    patient and a visit, the coarsest is taken. `within` numbers the parts of the table, such as
    a long table's models, inside which a value must repeat.
    """
    candidates = []
    for column in table.names if columns is None else columns:
        is_named = names.is_subject(column)
        words = names.words_of(column)
        is_an_id = len(words) > 1 and words[-1] == "id" and not _NO_SUBJECT.occur_in(column)
        # "days_since_admission" is a number, so a mere hint counts only for text.
        kinds = (Kind.WHOLE, Kind.TEXT) if is_named or is_an_id else (Kind.TEXT,)
        is_candidate = is_named or is_an_id or names.hints_at_subject(column)
        if not is_candidate or kind_of(table, column) not in kinds:
            continue
        codes = codes_of(table, column)
        repeats = count_of(codes if within is None else combined(within, codes)) < len(table)
        if repeats and count_of(codes) >= (_FEWEST_SUBJECTS if is_named else _MANY_VALUES):
            candidates.append((not is_named, count_of(codes), column))
    return min(candidates)[2] if candidates else None


def with_weights(reading: Reading, profile: Profile) -> Reading:
    """Use a column named like "sample_weight", and ask about one named like "weight"."""
    roles, known, source = reading.roles, reading.known, reading.table.source
    free = [column for column in roles.free if column not in reading.output_columns]
    sure = [c for c in free if c in names.SAMPLE_WEIGHT and profile.is_numeric(c)]
    doubtful = [c for c in free if c in names.WEIGHT and _could_be_weights(profile, c)]
    if roles.weight or not (sure or doubtful):
        return reading
    column = [*sure, *doubtful][0]
    if known and not known.weight:  # its first file settled that the rows count equally
        unused = f"{quoted(column)} was not used: {known.name} has no sample weights."
        return reading.noting(Caution(unused)) if sure else reading
    if known or len(sure) == 1:  # a problem's own weights are only compared with these
        return replace(reading, roles=roles.claiming("weight", column))
    return reading.with_error(
        Question(
            f"{source}: {quoted(column)} may hold sample weights, which change every score. Use "
            f"them with --weight {quoted(column)}, or leave the column out with --ignore "
            f"{quoted(column)}.",
            "weight",
            sure or doubtful,
            otherwise=("ignore", column),
        )
    )


def _could_be_weights(profile: Profile, column: str) -> bool:
    """Whether the values are valid weights, and not all equal, which would change nothing."""
    values, is_text = profile.table.parse(column)
    values = values[np.isfinite(values)]
    return not is_text.any() and len(values) > 0 and 0 <= values.min() < values.max()


def _named_by_user(table: Table, options: ReadingOptions, known: KnownRows | None) -> Roles:
    named = {role: table.find(name) for role in SINGLE_ROLES if (name := getattr(options, role))}
    if named.get("id") == named.get("group"):
        named.pop("id", None)  # ids that repeat name groups, not rows
    scores, others = set(map(table.find, options.score)), list(named.values())
    if twice := [column for column in others if column in scores or others.count(column) > 1]:
        raise InputError(f"{table.source}: {quoted(twice[0])} cannot have two roles.")
    set_aside = {*others, *scores, *map(table.find, options.ignore)}
    if known:
        features = [column for column in known.features if column in table.columns]
        set_aside.update(c for c in features if len(features) > 1 or not names.is_recognised(c))
    return Roles(tuple(c for c in table.names if c not in set_aside), **named)  # type: ignore[arg-type]


def _by_name(table: Table, free: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """List each role's candidate columns, the likeliest first."""
    by_role = (
        ("id", names.ID.__contains__),
        ("id", names.is_subject),
        ("fold", names.FOLD.__contains__),
        ("group", names.GROUP.__contains__),
        ("model", names.MODEL.__contains__),
        ("index", names.INDEX.__contains__),
        ("split", names.SPLIT.__contains__),
    )
    for role, is_named in by_role:
        for column in filter(is_named, free):
            kind = kind_of(table, column)
            if kind.is_fractional or kind is Kind.EMPTY:
                continue
            if role == "id" and kind is Kind.TEXT and _names_resamples(table, column):
                yield "fold", column
            elif is_named is names.is_subject and _is_slice(table, column, _FEWEST_SUBJECTS - 1):
                continue
            elif role != "split" or names_splits(table, column):
                yield role, column
            elif kind in (Kind.WHOLE, Kind.BINARY):
                yield "fold", column

    first = table.names[0]
    levels = list(takewhile(table.unnamed.__contains__, table.names))
    if 1 < len(levels) < len(table.names):  # of a MultiIndex, the finest level numbers the rows
        first = max(levels, key=lambda level: table.text(level).nunique())
    if first in free and first in table.unnamed and _counts_rows(table, first):
        yield "id" if len(table.unnamed) == len(table.names) else "index", first


def _is_slice(table: Table, column: str, most: int) -> bool:
    """Whether it has a few large values, such as a trial's arms, and too few to resample."""
    return count_of(codes_of(table, column)) <= min(most, len(table) / 4)


def _names_resamples(table: Table, column: str) -> bool:
    """Whether it holds names such as "Fold1", which tidymodels keeps in a column called "id"."""
    return bool(table.text(column)[:1000].str.fullmatch(_RESAMPLE_NAME).all())


def _guess_id(table: Table, roles: Roles, known: KnownRows | None) -> str | None:
    """Find a column without repeats that is named like an id, or holds the problem's ids."""
    if len(roles.free) < 2:
        return None
    for column in roles.free:
        is_hinted = names.hints_at_id(column)
        if not (is_hinted or known) or names.is_recognised(column) or names.has_score_word(column):
            continue
        if kind_of(table, column) in (Kind.WHOLE, Kind.TEXT) and is_unique(table, column):
            if is_hinted:
                return column
            if known and positions_in(known.rows["id"], read_ids(table, column)).min() >= 0:
                return column
    return None


def _counts_rows(table: Table, column: str) -> bool:
    if len(table.names) == 1 or kind_of(table, column) not in (Kind.WHOLE, Kind.TEXT):
        return False
    # Beside named columns it is an index even if it repeats, as it does after pandas.concat.
    return len(table.unnamed) < len(table.names) or table.text(column).nunique() > len(table) / 2
