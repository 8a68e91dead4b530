"""Print measures as PERF does, in the same order and the same columns."""

import math
import sys
from collections.abc import Callable, Iterator

import numpy as np

from metricspace.cli.perf_flags import BLOCK_MEASURES, Flags
from metricspace.inputs.perf_input import PerfInput
from metricspace.metrics import perf
from metricspace.metrics.ranking import Confusion, Ranking, Rules, rank

# The measures that need no threshold, in the order of their lines.
_MEASURES: dict[str, Callable[[Ranking, Flags], float]] = {
    "PRB": lambda ranking, _: perf.break_even(ranking),
    "APR": lambda ranking, _: perf.average_precision(ranking),
    "ROC": lambda ranking, _: perf.roc_auc(ranking),
    "R50": lambda ranking, _: perf.roc_50(ranking),
    "RKL": lambda ranking, _: perf.last_positive_rank(ranking),
    "TOP1": lambda ranking, _: perf.positive_within(ranking, 1),
    "TOP10": lambda ranking, _: perf.positive_within(ranking, 10),
    "NTOP": lambda ranking, flags: perf.top_precision(ranking, flags.top),
    "SLQ": lambda ranking, flags: perf.slac_q(ranking, flags.bin_width),
    "CXE": lambda ranking, _: perf.cross_entropy(ranking),
    "NRM": lambda ranking, flags: perf.norm(ranking, flags.norm),
    "RMS": lambda ranking, _: perf.rms(ranking),
    "CA1": lambda ranking, _: perf.interval_calibration(ranking),
    "CA2": lambda ranking, _: perf.window_calibration(ranking),
}


def print_measures(data: PerfInput, flags: Flags) -> None:
    for warning in data.warnings:
        _warn(warning)
    # With one class only, some measures are 0/0.
    with np.errstate(all="ignore"):
        lines = _lines(data, flags) if data.blocks is None else _block_lines(data, flags)
        sys.stdout.writelines(f"{line}\n" for line in lines)


def _lines(data: PerfInput, flags: Flags) -> Iterator[str]:
    ranking = rank(data.labels, data.predictions[None], Rules(window=flags.window))
    wanted = flags.measures
    if data.predictions.min() < 0 or data.predictions.max() > 1:
        _warn("Some predictions lie outside 0 to 1, so SLQ and CXE cannot be computed.")
        wanted = wanted - {"SLQ", "CXE"}

    if flags.plot:
        yield from _plot_lines(ranking, flags)
    for place, counts in _thresholds(ranking, flags):
        yield from _threshold_lines(ranking, flags, place, counts)
        if flags.confusion:
            yield from _confusion_lines(counts)
        if flags.three_thresholds:
            yield ""
    for name, measure in _MEASURES.items():
        if name in wanted:
            yield _measure_line(name, _shown(ranking, flags, name, measure(ranking, flags)), flags)


def _plot_lines(ranking: Ranking, flags: Flags) -> Iterator[str]:
    decimals = 6 if flags.plot in ("acc", "cost") else 4
    for point in zip(*perf.curve(ranking, flags.plot, flags.costs), strict=True):
        yield " ".join(_fixed(value, decimals, width=0) for value in point)
    if flags.plot in ("roc", "acc") and (flags.stats or "ROC" in flags.measures):
        yield ""


def _thresholds(ranking: Ranking, flags: Flags) -> Iterator[tuple[str, Confusion]]:
    def at(name: str, threshold: float) -> tuple[str, Confusion]:
        return f"{name} {threshold:9.6f}", perf.confusion_at(ranking, threshold)

    if flags.percent is None:
        yield at("pred_thresh", flags.threshold)
    else:
        yield f"prc of data {flags.percent:9.6f}", perf.confusion_of_top(ranking, flags.percent)
    if flags.three_thresholds:
        yield at("freq_thresh", perf.frequency_threshold(ranking))
        best = perf.most_accurate_thresholds(ranking)
        if len(best) > 1:
            _warn(f"{len(best)} thresholds have the best accuracy. `-plot acc` shows them all.")
        yield at("max_acc_thresh", best[0])


def _threshold_lines(
    ranking: Ranking, flags: Flags, place: str, counts: Confusion
) -> Iterator[str]:
    values = {name: float(value) for name, value in perf.threshold_measures(counts).items()}
    if "SAR" in flags.measures:
        values["SAR"] = perf.sar(ranking, counts, flags.weights)
    if "CST" in flags.measures:
        values["CST"] = float(perf.total_cost(counts, flags.costs))
    for name, value in values.items():
        if name in flags.measures:
            weights = " wacc {:9.6f} wroc {:9.6f} wrms {:9.6f} ".format(*flags.weights)
            shown = _fixed(_shown(ranking, flags, name, value))
            yield f"{name:6}{shown}   {place}{weights if name == 'SAR' else ''}"


def _confusion_lines(counts: Confusion) -> Iterator[str]:
    yield ""
    yield f"{'':6} {'Pred_1':>12} {'Pred_0':>12}"
    yield f"True_1 {counts.tp:12.4f} {counts.fn:12.4f}"
    yield f"True_0 {abs(counts.fp):12.4f} {counts.tn:12.4f}"


def _measure_line(name: str, value: float, flags: Flags) -> str:
    if name == "RKL":
        return f"RKL    {_fixed(value) if flags.loss else value}"
    label = f"NTOP{flags.top}  " if name == "NTOP" else name
    parameters = {
        "SLQ": f" Bin_Width {flags.bin_width:9.6f}",
        "CA1": " 19_0.05_bins",
        "CA2": f" Bin_Size {flags.window}",
    }
    return f"{label:6}{_fixed(value)}{parameters.get(name, '')}"


def _block_lines(data: PerfInput, flags: Flags) -> Iterator[str]:
    _, block_of_row = np.unique(np.asarray(data.blocks), return_inverse=True)
    blocks = np.split(np.argsort(block_of_row), np.bincount(block_of_row).cumsum()[:-1])
    rankings = [rank(data.labels[rows], data.predictions[None, rows], Rules()) for rows in blocks]
    for name in BLOCK_MEASURES:
        if name in flags.measures:
            values = [_shown(each, flags, name, _MEASURES[name](each, flags)) for each in rankings]
            yield f"MEAN_BLOCK_{name:7}{_fixed(float(np.mean(values)))}"


def _shown(ranking: Ranking, flags: Flags, name: str, value: float) -> float:
    return perf.as_loss(ranking, name, value) if flags.loss else value


def _fixed(value: float, decimals: int = 5, width: int = 8) -> str:
    """Format a number with fixed decimals, or as "-nan" as PERF's C library does."""
    return (f"{value:z.{decimals}f}" if math.isfinite(value) else "-nan").rjust(width)


def _warn(message: str) -> None:
    print(f"Warning: {message}", file=sys.stderr)
