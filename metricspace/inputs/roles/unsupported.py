"""Recognise the tasks that are not supported, and refuse each by its name."""

import re
from collections import Counter
from collections.abc import Sequence

from metricspace.errors import InputError
from metricspace.inputs.roles import names
from metricspace.inputs.roles.kinds import Kind
from metricspace.inputs.roles.profile import Profile
from metricspace.inputs.roles.reading import Reading
from metricspace.wording import quoted


def are_tag_sets(classes: Sequence[str]) -> bool:
    """Whether the labels combine a smaller stock of tags, as "a", "a|b" and "b|c" do."""
    if any(re.match(r"\(\w*list<", name) for name in classes[:1]):  # a table's mark of such cells
        return True
    for separator in (r"[|;]", ",", r"\+| "):
        sets = [
            {tag.strip("[](){}'\" ") for tag in re.split(separator, name)} - {""}
            for name in classes
        ]
        uses = Counter(tag for tags in sets for tag in tags)
        mixed = [tags for tags in sets if len(tags) > 1 and all(uses[tag] > 1 for tag in tags)]
        # Ordinary class names have spaces and commas too, so those must show more.
        needed = 1 if separator == r"[|;]" or classes[0].startswith("[") else 3
        if len(mixed) >= needed and len(uses) < len(sets) and len(set(map(len, sets))) > 1:
            return True
    return False


def multi_label(source: str, sign: str) -> InputError:
    return InputError(
        f"{source}: {sign}, so this is multi-label classification, which is not supported. "
        "Score each tag as a binary problem of its own."
    )


def only_correctness(reading: Reading, profile: Profile) -> InputError | None:
    """Refuse a file that says whether each answer was right, but not what the classes were."""
    pattern = r"correct|_(ok|passed|solved)$"
    free = reading.roles.free
    marked = [c for c in free if c in names.CORRECTNESS or re.search(pattern, names.normalize(c))]
    if not (columns := [column for column in marked if profile.kind(column) is not Kind.EMPTY]):
        return None
    return InputError(
        f"{reading.table.source}: {quoted(columns[0])} says only whether each answer was correct. "
        "Per-item correctness is not supported: give the true class and the predicted class or "
        "its score."
    )


def regression(reading: Reading, profile: Profile, label: str) -> InputError:
    is_swapped = any(profile.kind(column) is Kind.BINARY for column in reading.named_scores)
    hint = " Are the labels and the scores swapped?" * is_swapped
    return InputError(
        f"{reading.table.source}: {quoted(label)} holds continuous values, not classes. This "
        f"looks like regression, which is not supported.{hint}"
    )
