"""The codes of metrics and learners, each of which explains itself on hover and on focus."""

import re
from typing import Any

from dash import html
from dash.development.base_component import Component

from metricspace.metrics.multiclass.standard import MULTICLASS_METRICS
from metricspace.metrics.standard import STANDARD
from metricspace.plots.palette import LEARNERS

MEANINGS = {
    **{key: f"{metric.name}. {metric.summary}" for key, metric in MULTICLASS_METRICS.items()},
    **{key: f"{metric.name}. {metric.summary}" for key, metric in STANDARD.items()},
    **{key: style.name for key, style in LEARNERS.items()},
}
# Users' words stand in quotation marks, or around the sign of a slice, and are left unmarked.
USERS_WORDS = r"“[^”]*”|\"[^\"]*\"|\S+ [=<>≤≥] \S+"
_WORDS = re.compile(rf"{USERS_WORDS}|(?<![\w-])(?<!ROC )(?P<code>{'|'.join(MEANINGS)})(?![\w-])")


def code(text: str, meaning: str) -> Component:
    """Mark a code. assets/codes.js shows its meaning."""
    return html.Abbr(text, title=meaning, tabIndex=0)


def explained(content: Any) -> Any:
    """Mark the first mention of each code in a text, or in each text of a list."""
    if isinstance(content, list):
        parts = map(explained, content)
        return [each for part in parts for each in (part if isinstance(part, list) else [part])]
    if not isinstance(content, str):
        return content
    pieces: list[Any] = []
    seen, end = set(), 0
    for word in _WORDS.finditer(content):
        if (match := word["code"]) and match not in seen:
            pieces += [content[end : word.start()], code(match, MEANINGS[match])]
            seen.add(match)
            end = word.end()
    return [*pieces, content[end:]] if pieces else content
