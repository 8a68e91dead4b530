"""Format a comparison of two models for a terminal, or as Markdown for a pull request."""

import re

import pandas as pd

from metricspace.analyses.compare import ComparisonResult
from metricspace.wording import printable, significant

LEAST_GAIN = "Least gain is the one-sided 95% bound on how much better the candidate is."
CORRECTED = "Winners are corrected for the number of metrics."


def as_text(result: ComparisonResult) -> str:
    table = _cells(result).to_string(index=False)
    return "\n\n".join([printable(result.summary), table, _footnote(result)])


def as_markdown(result: ComparisonResult) -> str:
    cells = _cells(result)
    cells["Metric"] = cells["Metric"].map(_escape)
    rows = [list(cells), [":--", *["--:"] * (cells.shape[1] - 2), ":--"], *cells.to_numpy()]
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    summary = result.summary
    for name in sorted(result.sides["name"], key=len, reverse=True):
        summary = summary.replace(f"“{name}”", f"\0{printable(name)}\0")
    # Every other piece is a name. As code, it cannot mention a person or become a link.
    pieces = enumerate(summary.split("\0"))
    headline = "".join(_code(piece) if place % 2 else _escape(piece) for place, piece in pieces)
    notices = "\n".join(f"- {_code(notice)}" for notice in result.notices)
    return "\n\n".join(filter(None, [headline, table, _footnote(result), notices]))


def _cells(result: ComparisonResult) -> pd.DataFrame:
    differences = result.measured.differences.set_index("metric")
    candidate, baseline = (scores for _, scores in result.measured.scores.iterrows())
    low, high = (differences[end].map(_format_number) for end in ("low", "high"))
    columns = {
        "Baseline": baseline.map(_format_number),
        "Candidate": candidate.map(_format_number),
        "Difference": differences["difference"].map(_format_number),
        "95% interval": (low + " to " + high).where(differences["low"].notna(), "-"),
    }
    if gate := result.gate:
        columns["Least gain"] = gate.table["least_gain"].map(_format_number)
        outcome, words = "Gate", gate.table["passed"].map({True: "pass", False: "fail"})
    else:
        roles = {candidate.name: "candidate", baseline.name: "baseline", "": "not significant"}
        outcome, words = "Winner", differences["winner"].map(roles).mask(differences["tied"], "tie")
    columns[outcome] = words.mask(differences["reason"] != "", "undefined")
    names = {key: metric.name for key, metric in result.metrics.items()}
    return pd.DataFrame(columns).rename(index=names).reset_index(names="Metric")


def _footnote(result: ComparisonResult) -> str:
    return f"{result.rests_on} {result.settings} {LEAST_GAIN if result.gate else CORRECTED}"


def _format_number(value: float) -> str:
    if pd.isna(value):
        return "-"
    return significant(value).replace("−", "-") if 1e-9 < abs(value) < 0.001 else f"{value:z.4f}"


def _escape(text: str) -> str:
    """Escape whatever Markdown would format, or turn into a link or a mention."""
    return re.sub(r"([\\`*_\[\]<>|~&$#@!])", r"\\\1", printable(text))


def _code(text: str) -> str:
    """Format text as inline code, fenced with more backticks than any run inside it."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    gap = " " * ("`" in text)
    return f"{fence}{gap}{printable(text)}{gap}{fence}"
