"""Parse PERF's single-dash, case-insensitive flags, which no standard parser accepts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

THRESHOLD_MEASURES = ("ACC", "PPV", "NPV", "SEN", "SPC", "PRE", "REC", "PRF", "LFT")
BLOCK_MEASURES = ("APR", "RKL", "RMS", "TOP1")
_PLAIN = (*THRESHOLD_MEASURES, "PRB", "APR", "ROC", "R50", "RKL", "TOP1", "TOP10", "CXE", "RMS")
_ALL = (*_PLAIN, "SAR", "SLQ", "CA1", "CA2")
_PLOTS = {name[0]: name for name in ("roc", "pr", "lift", "acc", "cost")}
_ALIASES = {
    "auc": "roc",
    "norm": "nrm",
    "slacq": "slq",
    "thresh": "t",
    "threshold": "t",
    "conf": "confusion",
    "table": "confusion",
}

USAGE = """\
Usage: metricspace perf [FLAGS] [-file FILE | -files TARGETS PREDICTIONS]

Reads pairs of target and prediction, by default from standard input.

  At a threshold  -acc -ppv -npv -sen -spc -pre -rec -prf -lft
                  -sar wACC wROC wRMS    -cost cTP cFN cFP cTN
  Ordering        -roc -r50 -apr -prb -rkl -top1 -top10 -ntop N
  Probability     -rms -cxe -nrm K -cal WINDOW -slq WIDTH
  Sets            -easy -stats -all (the default)
  Threshold       -t X (0.5 by default)    -percent Q (the top Q% are positive)
  Output          -confusion -loss -plot roc|pr|lift|acc|cost
  Blocks          -blocks (rows start with a block id; with -apr -rkl -rms -top1)"""


class FlagError(Exception):
    """An invalid flag. PERF then prints its usage on standard output, with exit status 1."""


@dataclass
class Flags:
    measures: set[str] = field(default_factory=set)
    files: list[str] = field(default_factory=list)
    threshold: float = 0.5
    percent: float | None = None
    weights: tuple[float, ...] = (1, 1, 1)
    costs: tuple[float, ...] = ()
    top: int = 1
    norm: float = 2
    window: int = 100
    bin_width: float = 0.01
    plot: str = ""
    three_thresholds: bool = False
    stats: bool = False
    confusion: bool = False
    loss: bool = False
    blocks: bool = False


def parse_flags(arguments: list[str]) -> Flags:
    flags = Flags()
    words = iter(arguments)
    for word in words:
        _apply(flags, word, words)
    if not flags.measures:
        _apply(flags, "-all", words)
    if flags.blocks and (flags.plot or not flags.measures <= set(BLOCK_MEASURES)):
        raise FlagError("-blocks needs one or more of -apr, -rkl, -rms and -top1, and no other.")
    if flags.plot == "cost" and not flags.costs:
        raise FlagError("-plot cost needs -cost cTP cFN cFP cTN.")
    return flags


def _apply(flags: Flags, flag: str, rest: Iterator[str]) -> None:
    name = flag[1:].lower() if flag.startswith("-") else ""
    if name.startswith(("break", "pr_break", "prbreak")):
        name = "prb"
    match _ALIASES.get(name, name):
        case plain if plain.upper() in _PLAIN:
            flags.measures.add(plain.upper())
        case "easy":
            flags.measures.update(("ACC", "ROC", "RMS"))
        case "stats" | "all":
            flags.measures.update(_ALL if name == "all" else THRESHOLD_MEASURES)
            flags.three_thresholds = flags.stats = True
        case "ntop":
            flags.measures.add("NTOP")
            flags.top = _count(flag, rest)
        case "cal":
            flags.measures.update(("CA1", "CA2"))
            flags.window = _count(flag, rest)
        case "nrm":
            flags.measures.add("NRM")
            flags.norm = _number(flag, rest)
            _require(flags.norm > 0, f"{flag} needs a power above 0.")
        case "slq":
            flags.measures.add("SLQ")
            flags.bin_width = _number(flag, rest)
            _require(0.001 <= flags.bin_width <= 1, f"{flag} needs a width from 0.001 to 1.")
        case "sar":
            flags.measures.add("SAR")
            flags.weights = tuple(_number(flag, rest) for _ in range(3))
            _require(sum(flags.weights) > 0, f"{flag} needs weights with a sum above 0.")
        case "cost":
            flags.measures.add("CST")
            flags.costs = tuple(_number(flag, rest) for _ in range(4))
        case "t":
            flags.threshold, flags.percent = _number(flag, rest), None
        case "percent":
            flags.percent = _number(flag, rest)
            _require(0 <= flags.percent <= 100, f"{flag} needs a number from 0 to 100.")
        case "plot":
            flags.plot = _PLOTS.get(_word(flag, rest)[:1].lower(), "")
            _require(bool(flags.plot), f"{flag} needs one of: {', '.join(_PLOTS.values())}.")
        case "file":
            flags.files = [_word(flag, rest)]
        case "files":
            flags.files = [_word(flag, rest), _word(flag, rest)]
        case "confusion":
            flags.confusion = flags.three_thresholds = True
        case "loss":
            flags.loss = True
        case "blocks":
            flags.blocks = True
        case _:
            raise FlagError(f"Unrecognized option {flag}")


def _word(flag: str, rest: Iterator[str]) -> str:
    word = next(rest, None)
    if word is None:
        raise FlagError(f"{flag} is missing an argument.")
    return word


def _number(flag: str, rest: Iterator[str]) -> float:
    word = _word(flag, rest)
    try:
        number = float(word)
    except ValueError:
        number = math.nan
    _require(math.isfinite(number), f'{flag} needs a number, not "{word}".')
    return number


def _count(flag: str, rest: Iterator[str]) -> int:
    number = _number(flag, rest)
    _require(number >= 1 and number.is_integer(), f"{flag} needs a whole number of 1 or more.")
    return int(number)


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise FlagError(message)
