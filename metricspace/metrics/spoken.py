"""The names that people know the metrics by, and sentences that use them."""

import re
from collections.abc import Collection

SPOKEN = {
    "ACC": "accuracy",
    "FSC": "F1",
    "LFT": "lift",
    "AUC": "ROC area",
    "APR": "average precision",
    "BEP": "break-even point",
    "RMS": "root mean squared error",
    "MXE": "log loss",
    "CAL": "calibration error",
    "MCC": "Matthews correlation",
    "BAC": "balanced accuracy",
    "KAP": "Cohen's kappa",
    "PRE": "precision",
    "REC": "recall",
    "SPC": "specificity",
    "AP": "stepwise average precision",
    "KS": "Kolmogorov–Smirnov distance",
    "PAUC": "partial ROC area",
    "SLQ": "Q-score",
    "BRI": "Brier score",
    "MAE": "mean absolute error",
    "ECE": "expected calibration error",
    "MCB": "miscalibration",
    "FSW": "weighted F1",
    "TOP": "top-3 accuracy",
    "AUO": "pairwise ROC area",
    "HFS": "hierarchical F1",
    "DST": "tree distance",
    "SEV": "severity of errors",
}

# Users' words stand in quotation marks, or around the sign of a slice, and are passed over.
USERS_WORDS = r"“[^”]*”|\"[^\"]*\"|\S+ [=<>≤≥] \S+"
_CODE = (
    r"(?<![\w-])(?P<article>(?:[Aa]n?|[Tt]he|[Ii]ts) )?(?<!ROC )"
    rf"(?P<id>{'|'.join(SPOKEN)})(?![\w-])"
)
_WORDS = re.compile(rf"{USERS_WORDS}|\((?P<given>[A-Z]+)\)|(?P<bracket>[()])|{_CODE}")


def spell_out(text: str, ids: Collection[str] = SPOKEN) -> str:
    """Put names in place of these metrics' ids, with each id beside its first mention.

    Within or before brackets the name stands alone. A text that is spelled out stays as it is.
    """
    introduced: set[str] = set()
    depth = 0

    def replace(word: re.Match[str]) -> str:
        nonlocal depth
        depth += {"(": 1, ")": -1}.get(word["bracket"], 0)
        introduced.add(word["given"])
        if (metric := word["id"]) not in ids:
            return word[0]
        name, article = SPOKEN[metric], word["article"] or ""
        if article.lower() in ("a ", "an "):
            article = article[0] + "n" * (name[0] in "aeF") + " "
        if metric not in introduced:
            name += " in bits" * (metric == "MXE" and _has_value(text[word.end() :]))
            if not depth and not text.startswith(" (", word.end()):
                name += f" ({metric})"
                introduced.add(metric)
        opens = not article and re.search(r"(^|[.?] )$", text[: word.start()])
        return article + (name[0].upper() + name[1:] if opens else name)

    return _WORDS.sub(replace, text)


def _has_value(after: str) -> bool:
    """Whether a number follows a metric, so that its unit matters."""
    return bool(re.match(r"(\W+[a-z]+){0,3}\W+\d", after))
