"""Detect models that give a predicted label, perhaps with the confidence in it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from metricspace.inputs.class_spelling import (
    ClassIndex,
    Family,
    are_shifted,
    numbered_families,
    with_siblings,
)
from metricspace.inputs.roles import names
from metricspace.inputs.roles.kinds import Kind
from metricspace.inputs.roles.profile import Floats, Profile, agreement, separation
from metricspace.inputs.roles.reading import Output, Reading, Tier
from metricspace.metrics.labels import MISSING_TEXT, class_key, polarity

Codes = NDArray[np.intp]

_MOSTLY = 0.8


def match_labels(
    spellings: Sequence[str], classes: Sequence[str], aliases: Mapping[str, str]
) -> list[int]:
    """Find the position of each predicted label among `classes`, or -1."""
    return ClassIndex(classes).match([aliases.get(name, name) for name in spellings])


@dataclass
class PredictedLabels:
    """Detects predicted labels among `columns`."""

    reading: Reading
    profile: Profile
    columns: Sequence[str]

    def __post_init__(self) -> None:
        self.classes, self.named_scores = self.reading.classes, set(self.reading.named_scores)
        self.is_binary = bool(self.reading.positive) or len(self.classes) == 2
        # Before the positive class is known, either class serves.
        self.positive = self.classes.index(self.reading.positive or self.classes[-1])

    def find(self, columns: Sequence[str]) -> list[Output]:
        """Find the predicted labels among `columns`, each with its confidence if there is one."""
        outputs = [each for column in columns if (each := self._of_column(column))]
        labels = {output.label for output in outputs}
        for column in columns if outputs else ():
            if column not in labels and self.could_be_confidence(column):
                alone = [output for output in outputs if not output.scores]
                if owner := self._confident_of(column, alone, len(outputs)):
                    is_named = owner.tier is Tier.NAME_AND_VALUES or self._is_marked(column)
                    tier = Tier.NAME_AND_VALUES if is_named else Tier.VALUES
                    outputs[outputs.index(owner)] = replace(owner, scores=(column,), tier=tier)
        return outputs

    def top_k(self) -> Iterator[Output]:
        """Find a model's top few labels and their scores, which look like one column per class."""
        fractional = [c for c in self.columns if self.profile.kind(c).is_fractional]
        discrete = [c for c in self.columns if not self.profile.kind(c).is_fractional]
        for family in numbered_families(fractional) if discrete and not self.is_binary else ():
            scores = list(family.columns.values())
            if (np.diff(self.profile.matrix(scores), axis=0) > 1e-9).any():
                continue
            first = next(iter(family.columns))
            for column in (column for column in discrete if column.endswith(first)):
                if self._of_column(column):
                    ranks = with_siblings(Family(column.removesuffix(first), "", {}), discrete)
                    others = [ranks.columns.get(rank) for rank in list(family.columns)[1:]]
                    name = names.owner(family.stem) or family.stem or column
                    output = Output(name, Tier.NAME_AND_VALUES, (scores[0],), label=column)
                    yield replace(output, spare=(*filter(None, others), *scores[1:]))
                    break

    def codes(self, output: Output) -> Codes:
        """The sample's predicted classes, or -1."""
        cells = self.profile.spellings(output.label)
        assert cells is not None
        places = np.array([*match_labels(cells.names, self.classes, output.aliases), -1])
        if "" in self.classes:  # every other label is the class whose name is not known
            places[:-1][places[:-1] < 0] = self.classes.index("")
        return places[cells.codes]

    def follows(self, predicted: Codes, output: Output, allowance: float = 0) -> bool:
        """Whether the labels are the output's argmax, or its score cut at a threshold."""
        if output.is_single_score:
            values = np.where(predicted < 0, np.nan, self.profile.values(output.scores[0]))
            fit = separation(predicted == self.positive, values)
            is_cut = self._is_threshold(predicted, values) or self._is_threshold(predicted, -values)
            return (bool(fit.z) and is_cut) or (0 < allowance >= 0.5 - fit.strength and bool(fit.z))
        if output.label or not output.classes:
            return False
        values = self.profile.matrix(output.scores)
        place = {name: n for n, name in enumerate(output.classes)}
        own = np.array([*(place.get(name, -1) for name in self.classes), -1])[predicted]
        is_top = (own >= 0) & (values[own, np.arange(len(own))] >= np.fmax.reduce(values))
        return bool(is_top.mean() >= 1 - allowance)

    def could_be_confidence(self, column: str) -> bool:
        """Whether the values are never below chance, or are called a confidence."""
        if self.profile.kind(column) not in (Kind.PROBABILITY, Kind.MEASURE, Kind.WHOLE):
            return False
        values = self._shares(column)
        is_called = names.CONFIDENCE_WORD.occur_in(column)
        if self.profile.kind(column) is not Kind.PROBABILITY and not self._is_marked(column):
            return False
        least = 0 if is_called else 1 / len(self.classes) - 0.005
        is_percent = self.profile.kind(column) is not Kind.PROBABILITY
        is_rating = is_percent and np.nanmax(values) <= 0.1  # such as 1 to 5
        return not is_rating and not ((values < least) | (values > 1.001)).any()

    def _shares(self, column: str) -> Floats:
        is_percent = self.profile.kind(column) is not Kind.PROBABILITY
        return self.profile.values(column) / (100 if is_percent else 1)

    def _is_marked(self, column: str) -> bool:
        return column in names.SCORE or column in self.named_scores or names.has_score_word(column)

    def _of_column(self, column: str) -> Output | None:
        cells = self.profile.spellings(column)
        if cells is None or not cells.names:
            return None
        is_given_by_user, is_predicted = column in self.named_scores, names.says_predicted(column)
        if column in names.CORRECTNESS and not is_given_by_user:
            return None
        aliases = self._aliases(cells.names)
        output = Output(column, Tier.NOTHING, label=column, aliases=aliases)
        places = np.array(match_labels(cells.names, self.classes, aliases))
        if not self._holds_classes(column, places, is_given_by_user or is_predicted, bool(aliases)):
            return None
        label_words = {*names.words_of(self.reading.roles.label or ""), *names.FORM_WORDS}
        if not (self.is_binary or is_given_by_user) and names.owner_words(column) - label_words:
            output = replace(output, name=names.owner(column) or column)
        codes, truth = self.codes(output), self.profile.labels
        if is_predicted or names.is_learner(column) or column in names.SCORE:
            return replace(output, tier=Tier.NAME_AND_VALUES)
        if (codes == truth).all() or names.says_truth(column):
            return output
        agrees = self.profile.truth is not None and agreement(truth, codes) > 3
        is_hinted = names.mentions_learner(column) or names.has_score_word(column)
        # Beside "true_label", "label" is what a pipeline predicted.
        is_other_label = column in names.LABEL and names.says_truth(self.reading.roles.label or "")
        is_text = self.profile.kind(column) is Kind.TEXT
        if (is_hinted or is_other_label) and (
            agrees or is_text or not self.profile.has_enough_rows
        ):
            return replace(output, tier=Tier.NAME_AND_VALUES)
        return replace(output, tier=Tier.VALUES if agrees or is_text else Tier.NOTHING)

    def _holds_classes(self, column: str, places: Codes, is_marked: bool, is_coded: bool) -> bool:
        """Whether enough cells are classes. The others are failed answers, or other classes."""
        cells, kind = self.profile.spellings(column), self.profile.kind(column)
        assert cells is not None
        is_given = np.array([class_key(name) not in MISSING_TEXT for name in cells.names])
        strangers = [
            n for n, at, on in zip(cells.names, places, is_given, strict=True) if on and at < 0
        ]
        share = cells.counts[places >= 0].sum() / max(1, cells.counts[is_given].sum())
        if "" in self.classes and kind is Kind.TEXT:
            return share > 0 and (is_marked or len(cells.names) == 2)
        if kind is Kind.TEXT:
            return bool(share >= (0.05 if is_marked else _MOSTLY))
        is_predicted = names.says_predicted(column)
        if self.is_binary and kind is Kind.BINARY and not is_predicted:
            # Zeros and ones are scores as they stand, unless reading them as labels is the same.
            is_same = len(self.classes) == 2 and polarity(self.reading.positive) is True
            is_margin = "0" not in cells.names and "-1" not in self.classes
            if not is_same or is_margin or names.has_score_word(column):
                return False
        if not is_coded and are_shifted(self.classes, cells.names):
            return False
        if self.is_binary and (len(self.classes) == 2 or not is_predicted):
            is_code = strangers == ["-1"] and names.LANGUAGE_MODEL_WORD.occur_in(column)
            is_failure = is_code or (len(strangers) == 1 and is_predicted)
            is_score = names.has_score_word(column) and not is_predicted
            return not is_score and (not strangers or (is_failure and share >= 0.5))
        return bool(share >= (0.5 if is_marked or names.LABEL_WORD.occur_in(column) else _MOSTLY))

    def _aliases(self, spellings: Sequence[str]) -> dict[str, str]:
        """Map codes to classes, by the user's list or by a column that recodes the label."""
        order, index = self.reading.options.classes, ClassIndex(self.classes)
        if not index.lacking(spellings) or len(spellings) > 2 * len(self.classes):
            return {}
        codes = {name: name.rpartition("_")[2] for name in spellings}
        if order and all(code.isdecimal() and int(code) < len(order) for code in codes.values()):
            return {name: order[int(code)] for name, code in codes.items()}
        if max(index.match(spellings)) >= 0 or self.reading.positive:
            return {}
        return next((each for each in self._recodings if each.keys() >= set(spellings)), {})

    @cached_property
    def _recodings(self) -> list[dict[str, str]]:
        """Map other spellings to the classes, from the columns that recode the label."""
        truth, recodings = self.profile.truth, []
        for column in self.columns:
            is_truth = names.says_truth(column) or names.LABEL_WORD.occur_in(column)
            other = self.profile.classes(column) if is_truth else None
            if truth and other and not names.says_output(column) and truth.is_relabelling(other):
                codes, rows = np.unique(other.codes, return_index=True)
                pairs = zip(codes, truth.codes[rows], strict=True)
                recodings.append({other.names[a]: truth.names[b] for a, b in pairs if a >= 0})
        return recodings

    def _confident_of(self, column: str, outputs: list[Output], count: int) -> Output | None:
        """Find the predicted labels whose confidence is `column`, if any."""
        own = names.owner_words(column)
        alike = [each for each in outputs if own == names.owner_words(each.label)]
        named = [each for each in outputs if each.tier is Tier.NAME_AND_VALUES]
        if (
            column in self.named_scores and not alike
        ):  # two columns that the user named are two models
            is_pair = not self.is_binary and count == 1
            outputs = [each for each in outputs if is_pair or each.label not in self.named_scores]
            named = outputs if is_pair else [each for each in named if each in outputs]
        is_general = (
            not own or column in self.named_scores or names.CONFIDENCE_WORD.occur_in(column)
        )
        likely = alike or (named if is_general and len(named) == 1 else [])
        values = self._shares(column)
        if not self.is_binary:
            others = [each for each in outputs if each.tier is Tier.VALUES and count == 1]
            return next(iter(likely or others), None) if self._is_marked(column) else None
        if len(self.classes) > 2:  # it says nothing of the positive class, and is not to be scored
            is_own = any(not self._is_threshold(self.codes(each), values) for each in likely)
            return likely[0] if is_own else None
        if any(self._is_threshold(self.codes(each), values) for each in likely or outputs):
            return None
        if likely and np.nanmin(values) >= 0.495:
            return likely[0]
        return next((o for o in likely or outputs if self._explains(self.codes(o), values)), None)

    def _is_threshold(self, predicted: Codes, values: Floats) -> bool:
        """Whether no row that is predicted negative scores above one that is predicted positive."""
        is_given = (predicted >= 0) & ~np.isnan(values)
        positives = values[is_given & (predicted == self.positive)]
        negatives = values[is_given & (predicted != self.positive)]
        if not (len(positives) and len(negatives)):
            return not len(negatives)
        return bool(negatives.max() <= positives.min() and np.ptp(values[is_given]))

    def _explains(self, predicted: Codes, values: Floats) -> bool:
        """Whether the values rank the truth better as a confidence than as they stand."""
        is_positive = predicted == self.positive
        signed = self.profile.ranks(self.positive, np.where(is_positive, values, -values))
        plain = self.profile.ranks(self.positive, values)
        # Where the negative class is predicted, more confidence must not mean more positives.
        negatives = self.profile.ranks(self.positive, np.where(is_positive, np.nan, values))
        return signed.is_above_chance and signed.auc > plain.auc and not negatives.is_above_chance
