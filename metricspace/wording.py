"""Values inside sentences: quoted, shortened, listed and counted."""

import re
from collections.abc import Collection, Sequence
from itertools import islice

LONGEST_VALUE = 60


class Caution(str):
    """A notice that a number may be wrong. `option` is the reading option that would mend it."""

    option: str

    def __new__(cls, text: str, option: str = "") -> "Caution":
        caution = super().__new__(cls, text)
        caution.option = option
        return caution


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def quoted(value: object) -> str:
    text = printable(str(value)[: LONGEST_VALUE + 1])
    return f'"{text}"' if len(text) <= LONGEST_VALUE else f'"{text[:LONGEST_VALUE]}…"'


def listed(values: Collection[object], most: int = 8) -> str:
    """As in: "a", "b" and 12 more."""
    words = [quoted(value) for value in islice(values, most)]
    if len(values) > most:
        words.append(f"{len(values) - most:,} more")
    return listing(words)


def listing(words: Sequence[str]) -> str:
    """As in: a, b and c."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def without_flags(message: str) -> str:
    """For the page, which offers a control where the command line names an option."""
    return re.sub(r',? with --[a-z-]+( "[^"]*")?| See --[a-z-]+\.', "", message)
