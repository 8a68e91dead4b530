"""Work out what each column of a table of predictions is for."""

from dataclasses import replace

from metricspace.errors import InputError
from metricspace.inputs.formats.limits import DEFAULT_LIMITS, Limits
from metricspace.inputs.formats.table import Table
from metricspace.inputs.known_rows import KnownRows
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.questions import OtherProblemError
from metricspace.inputs.roles import names
from metricspace.inputs.roles.checks import check_scores, check_truth, with_classes
from metricspace.inputs.roles.keys import find_keys, with_weights
from metricspace.inputs.roles.models import with_outputs
from metricspace.inputs.roles.profile import Profile
from metricspace.inputs.roles.reading import Reading, Roles
from metricspace.inputs.roles.runs import check_runs_are_paired, with_runs, with_subject
from metricspace.inputs.roles.splits import without_training_rows
from metricspace.inputs.roles.tidying import with_one_hot_as_label, without_totals
from metricspace.inputs.roles.truth import with_truth
from metricspace.inputs.roles.vectors import unpack_vectors
from metricspace.wording import Caution, listed, quoted


def infer_roles(
    table: Table,
    options: ReadingOptions,
    known: KnownRows | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Reading:
    """Infer the roles one after another, and stop at the first error or question."""
    reading = Reading(table, options, known, Roles(tuple(table.names)))
    try:
        table, options, vectors = unpack_vectors(without_totals(table), options, limits)
        table = with_one_hot_as_label(table, options)
        reading = Reading(table, options, known, Roles(tuple(table.names)))
        reading = replace(reading, roles=find_keys(table, options, known))
        reading = replace(reading, table=without_training_rows(table, reading.roles.split))
    except InputError as fault:  # a cell that cannot be read, or an option that names no column
        return reading.with_error(fault)
    if known and known.classes and options.positive:
        message = f"{known.name} is multiclass, and has no positive class."
        return reading.with_error(OtherProblemError(message))

    profile = Profile(reading.table, vectors)
    reading = with_truth(reading, profile)
    if reading.table is not profile.table:
        profile = Profile(reading.table, vectors)
    if reading.truth:
        profile = profile.given(reading.truth)
    steps = (
        *(with_runs, with_outputs, check_truth, check_runs_are_paired, check_scores),
        *(with_subject, with_weights, with_classes, _with_unused_notice),
    )
    for step in steps:
        if reading.error:
            break
        reading = step(reading, profile)
    return reading


def _with_unused_notice(reading: Reading, profile: Profile) -> Reading:
    """Add a notice that lists the unused columns, and warn if one may hold weights."""
    spare = {column for output in reading.outputs for column in output.spare}
    features = reading.known.features if reading.known else ()
    used = {*reading.roles.used, *reading.output_columns, *features}
    if not (unused := [column for column in reading.table.names if column not in used]):
        return reading
    verb = "column {} was" if len(unused) == 1 else "columns {} were"
    reading = reading.noting(f"The {verb.format(listed(unused, most=30))} not used.")
    if reading.roles.weight or reading.known:
        return reading
    for column in (c for c in unused if c in reading.roles.free and c not in spare):
        if names.is_weight(column) and column not in names.WEIGHT and profile.is_numeric(column):
            text = f"If {quoted(column)} holds sample weights, use them with --weight."
            return reading.noting(Caution(text, "weight"))
    return reading
