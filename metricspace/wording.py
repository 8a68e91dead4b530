"""Values inside sentences: quoted, shortened, listed and counted."""

import math
import re
from collections.abc import Callable, Collection, Sequence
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


def cited(name: object) -> str:
    """Quote a name in a sentence of an answer, as models' names are."""
    return f"“{quoted(name)[1:-1]}”"


def listed(
    values: Collection[object], most: int = 8, quote: Callable[[object], str] = quoted
) -> str:
    """As in: "a", "b" and 12 more."""
    words = [quote(value) for value in islice(values, most)]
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


def number(value: float | None, digits: int = 3) -> str:
    """With a true minus sign, and a dash where it is undefined."""
    if value is None or value != value:
        return "–"
    return f"{value:z,.{digits}f}".replace("-", "−")


def significant(value: float, digits: int = 2) -> str:
    """Write a number with at least so many significant digits, and no exponent."""
    size = math.floor(math.log10(abs(value))) if value and math.isfinite(value) else digits
    return number(value, max(digits - 1 - size, 0))


def about(count: float) -> str:
    """Write a rough count, as in 12,000."""
    return f"{float(f'{count:.2g}'):,.0f}"


def ordinal(value: float) -> str:
    """As in 1st and 12th. Rounded down, so that only a model above all others is the 100th."""
    whole = int(value + 1e-9)
    ending = "th" if 10 < whole % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(whole % 10, "th")
    return f"{whole}{ending}"


def as_keywords(message: str) -> str:
    """For Python, which takes a keyword where the command line names an option."""

    def keyword(flag: re.Match[str]) -> str:
        name = {"column": "columns"}.get(flag[1], flag[1].replace("-", "_"))
        return f"{name}={flag[2] or ('True' if name == 'drop_missing' else '...')}"

    return re.sub(r'(?<=\s)--([a-z][a-z-]*)(?: ("[^"]*"))?', keyword, message)


def exact(value: float) -> str:
    """With every digit that it has, as a threshold must be."""
    return repr(float(value) + 0.0).removesuffix(".0")


def with_precision(value: float, low: float, high: float, *others: float) -> list[str]:
    """Format a value, its interval and any others, with the decimals that the interval needs."""
    sizes = [each for each in (high - low, abs(value) / 10) if each > 0]
    digits = min(max(1 - math.floor(math.log10(min(sizes, default=0.01))), 0), 8)
    return [number(each, digits) for each in (value, low, high, *others)]


def file_name(name: str, kind: str) -> str:
    """Name a download after its model, in letters that are safe in a path and a header."""
    return f"{re.sub(r'[^A-Za-z0-9_.]+', '-', name)[-120:].strip('-.') or 'model'}-{kind}"
