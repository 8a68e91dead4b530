"""A comparison of two models, as a terminal or a pull request shows it."""

import re

import pandas as pd

from metricspace.analyses.compare import ComparisonResult
from metricspace.wording import printable, significant

LEAST_GAIN = "Least gain is the one-sided 95% bound on how much better the candidate is."
CORRECTED = "Winners are corrected for the number of metrics."


def as_text(found: ComparisonResult) -> str:
    table = _cells(found).to_string(index=False)
    return "\n\n".join([printable(found.summary), table, _footnote(found)])


def as_markdown(found: ComparisonResult) -> str:
    cells = _cells(found)
    cells["Metric"] = cells["Metric"].map(_inert)
    rows = [list(cells), [":--", *["--:"] * (cells.shape[1] - 2), ":--"], *cells.to_numpy()]
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    summary = found.summary
    for name in sorted(found.sides["name"], key=len, reverse=True):
        summary = summary.replace(f"“{name}”", f"\0{printable(name)}\0")
    # Every other piece is a name. As code, it cannot mention a person or become a link.
    pieces = enumerate(summary.split("\0"))
    headline = "".join(_code(piece) if place % 2 else _inert(piece) for place, piece in pieces)
    notices = "\n".join(f"- {_code(notice)}" for notice in found.notices)
    return "\n\n".join(filter(None, [headline, table, _footnote(found), notices]))


def _cells(found: ComparisonResult) -> pd.DataFrame:
    differences = found.measured.differences.set_index("metric")
    candidate, baseline = (scores for _, scores in found.measured.scores.iterrows())
    low, high = (differences[end].map(_figure) for end in ("low", "high"))
    columns = {
        "Baseline": baseline.map(_figure),
        "Candidate": candidate.map(_figure),
        "Difference": differences["difference"].map(_figure),
        "95% interval": (low + " to " + high).where(differences["low"].notna(), "-"),
    }
    if gate := found.gate:
        columns["Least gain"] = gate.table["least_gain"].map(_figure)
        outcome, words = "Gate", gate.table["passed"].map({True: "pass", False: "fail"})
    else:
        roles = {candidate.name: "candidate", baseline.name: "baseline", "": "not significant"}
        outcome, words = "Winner", differences["winner"].map(roles).mask(differences["tied"], "tie")
    columns[outcome] = words.mask(differences["reason"] != "", "undefined")
    names = {key: metric.name for key, metric in found.metrics.items()}
    return pd.DataFrame(columns).rename(index=names).reset_index(names="Metric")


def _footnote(found: ComparisonResult) -> str:
    return f"{found.rests_on} {found.settings} {LEAST_GAIN if found.gate else CORRECTED}"


def _figure(value: float) -> str:
    if pd.isna(value):
        return "-"
    return significant(value).replace("−", "-") if 1e-9 < abs(value) < 0.001 else f"{value:z.4f}"


def _inert(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|~&$#@!])", r"\\\1", printable(text))


def _code(text: str) -> str:
    """Fence text with more backticks than it holds in a row."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    gap = " " * ("`" in text)
    return f"{fence}{gap}{printable(text)}{gap}{fence}"
