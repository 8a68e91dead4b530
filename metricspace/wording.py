"""Format values for use in sentences: quoted, shortened, listed and counted."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from itertools import islice

LONGEST_VALUE = 60


class Caution(str):
    """A notice that a number may be wrong. `option` names the reading option that would fix it."""

    option: str

    def __new__(cls, text: str, option: str = "") -> "Caution":
        caution = super().__new__(cls, text)
        caution.option = option
        return caution


def printable(text: str) -> str:
    """Replace control characters, which a terminal would act on, with spaces."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def quoted(value: object) -> str:
    """Put a value in double quotes, shortened if it is long."""
    text = printable(str(value)[: LONGEST_VALUE + 1])
    return f'"{text}"' if len(text) <= LONGEST_VALUE else f'"{text[:LONGEST_VALUE]}…"'


def cited(name: object) -> str:
    """Put a name in curly quotes, as a headline writes a model's name."""
    return f"“{quoted(name)[1:-1]}”"


def listed(
    values: Collection[object], most: int = 8, quote: Callable[[object], str] = quoted
) -> str:
    """List the first few values, as in: "a", "b" and 12 more."""
    words = [quote(value) for value in islice(values, most)]
    if len(values) > most:
        words.append(f"{len(values) - most:,} more")
    return listing(words)


def listing(words: Sequence[str]) -> str:
    """Join words, as in: a, b and c."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, as in "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def without_options(message: str) -> str:
    """Remove command-line options from a message, for a page that has controls instead."""
    return re.sub(r',? with --[a-z-]+( "[^"]*")?| See --[a-z-]+\.', "", message)


def number(value: float | None, digits: int = 3) -> str:
    """Format a number with a true minus sign, or as a dash if it is undefined."""
    if value is None or value != value:
        return "–"
    return f"{value:z,.{digits}f}".replace("-", "−")


def significant(value: float, digits: int = 2) -> str:
    """Write a number with at least `digits` significant digits, and no exponent."""
    size = math.floor(math.log10(abs(value))) if value and math.isfinite(value) else digits
    return number(value, max(digits - 1 - size, 0))


def about(count: float) -> str:
    """Round a count to two significant digits, as in 12,000."""
    return f"{float(f'{count:.2g}'):,.0f}"


def ordinal(value: float) -> str:
    """Write 1st or 12th. It rounds down, so only the best model is at the 100th percentile."""
    whole = int(value + 1e-9)
    ending = "th" if 10 < whole % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(whole % 10, "th")
    return f"{whole}{ending}"


def as_keywords(message: str) -> str:
    """Rewrite the command-line options in a message as Python keyword arguments."""

    def keyword(flag: re.Match[str]) -> str:
        name = {"column": "columns"}.get(flag[1], flag[1].replace("-", "_"))
        return f"{name}={flag[2] or ('True' if name == 'drop_missing' else '...')}"

    return re.sub(r'(?<=\s)--([a-z][a-z-]*)(?: ("[^"]*"))?', keyword, message)


def exact(value: float) -> str:
    """Write a number with all its digits, as a threshold needs."""
    return repr(float(value) + 0.0).removesuffix(".0")


def with_precision(value: float, low: float, high: float, *others: float) -> list[str]:
    """Format a value, its interval and any others, with the decimals that the interval needs."""
    sizes = [each for each in (high - low, abs(value) / 10) if each > 0]
    digits = min(max(1 - math.floor(math.log10(min(sizes, default=0.01))), 0), 8)
    return [number(each, digits) for each in (value, low, high, *others)]


def file_name(name: str, kind: str) -> str:
    """Name a download after its model, in letters that are safe in a path and a header."""
    return f"{re.sub(r'[^A-Za-z0-9_.]+', '-', name)[-120:].strip('-.') or 'model'}-{kind}"
