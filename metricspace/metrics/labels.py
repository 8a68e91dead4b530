"""Recognize the spellings of class labels as positive, negative or missing."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

# Spreadsheets translate TRUE and FALSE.
POSITIVE = ("1", "true", "t", "yes", "y", "positive", "pos", "+", "wahr", "vrai", "verdadero")
NEGATIVE = ("0", "-1", "false", "f", "no", "n", "negative", "neg", "-", "falsch", "faux", "falso")
MISSING_TEXT = ("", "?", "na", "n/a", "#n/a", "<na>", "nan", "null")
_MISSING_OR_CLASS = ("none", "-", "–")


@lru_cache(maxsize=8_192)
def class_key(name: str) -> str:
    """Normalize a label, so that "1", "+1" and "1.0" are equal, and so are "Yes" and "yes"."""
    key = unicodedata.normalize("NFKC", without_weka_number(name)).strip().casefold()
    key = key.replace("−", "-")
    if re.fullmatch(r"[+-]?\d{1,15}([.,]\d*)?(e[+-]?\d\d?)?", key):
        number = float(key.replace(",", "."))
        return str(int(number)) if number.is_integer() else key
    return key


def polarity(name: str) -> bool | None:
    """Whether a class is positive by its spelling, or None if the spelling does not tell."""
    key = class_key(name)
    return True if key in POSITIVE else False if key in NEGATIVE else None


def are_conventional(names: Iterable[str]) -> bool:
    """Whether the spelling alone tells which of these classes is the positive one."""
    sides = [polarity(name) for name in names]
    return None not in sides and len(set(sides)) == len(sides)


def missing_keys(keys: Iterable[str]) -> set[str]:
    """Find the class keys of a column that stand for a missing label.

    "None" and "-" count as missing if two classes remain without them. Beside "+", "-" is always a
    class.
    """
    present = set(keys)
    missing = present.intersection(MISSING_TEXT)
    doubtful = present.intersection(_MISSING_OR_CLASS) - ({"-"} if "+" in present else set())
    return missing | doubtful if len(present - missing - doubtful) >= 2 else missing


def without_weka_number(name: str) -> str:
    """Remove the number that Weka puts before a class, as in "2:no"."""
    return re.sub(r"^\d{1,3}:(?!\d\d)(?=.)", "", name)
