"""Where in a table one model of many classes is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from metricspace.inputs.roles import names
from metricspace.inputs.roles.labels import Classes

_GENERIC = names.Names(
    "y class label raw output outputs out distribution decision function softmax column"
)
# The "log" of "log_prob", and not that of "log_reg".
_LOG = re.compile(r"(?i)(?<![a-z])log[\W_]*(?=(p|prob\w*|softmax)(?![a-z]))")


@dataclass(frozen=True, eq=False)
class ClassModel:
    """A column a class; or else a column of calls, perhaps with one of confidence."""

    title: str  # what its columns' names share
    by_class: Mapping[str, str] = field(default_factory=dict)
    are_logits: bool = False
    is_probability: bool = False
    is_order_guessed: bool = False  # its columns have numbers that are not the labels
    is_order_told: bool = False
    called: str = ""
    calls: Classes | None = None
    confidence: str = ""
    # In a long table, the calls of the models that leave the classes' columns empty.
    otherwise: "ClassModel | None" = None

    @property
    def name(self) -> str:
        own = own_words(self.title)
        return self.title or "model" if own.isdecimal() or not own else own

    @property
    def is_nameless(self) -> bool:
        return not own_words(self.title)

    @property
    def classes(self) -> Sequence[str]:
        return self.calls.names if self.calls else list(self.by_class)

    @property
    def columns(self) -> list[str]:
        return [*self.by_class.values(), *filter(None, [self.called, self.confidence])]

    @property
    def forms(self) -> list["ClassModel"]:
        return [self, *filter(None, [self.otherwise])]


def own_words(title: str) -> str:
    """Keep what says whose columns these are: "rf" of "rf_pred_proba"."""
    pieces = names.pieces_of(_LOG.sub("", title))
    own = [n for n, piece in enumerate(pieces) if piece[0].isalnum() and not _is_generic(piece)]
    if not own:
        return ""
    kept = "".join(pieces[own[0] : own[-1] + 1])
    return kept + ")" * (kept.count("(") - kept.count(")"))


def _is_generic(piece: str) -> bool:
    return all(
        word in names.SCORE_WORD or word in names.PREDICTION_WORD or word in _GENERIC
        for word in names.words_of(piece)
    )
