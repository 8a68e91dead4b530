"""Leave out candidates that only restate another model, as its predicted labels or logits do."""

from dataclasses import replace

import numpy as np

from metricspace.inputs.roles import names
from metricspace.inputs.roles.mismatches import misfit
from metricspace.inputs.roles.predicted_labels import PredictedLabels
from metricspace.inputs.roles.reading import Output, Reading, Tier
from metricspace.inputs.roles.truth import could_be_truth

_MOST_CHECKED = 60


def owner_of(reading: Reading, output: Output) -> frozenset[str]:
    """The words of a name that identify the model. The label's, as in "churn_pred", do not."""
    if output.is_nameless:
        return frozenset()
    label = names.words_of(reading.roles.label or "")
    classes = {word for name in output.classes[:1] for word in names.words_of(name)}
    return names.owner_words(output.name) - {*label, *classes}


def _target_words(column: str) -> frozenset[str]:
    return frozenset(word for word in names.owner_words(column) if word not in names.TRUTH_WORD)


class Repeats:
    def __init__(self, labels: PredictedLabels) -> None:
        self.labels, self.reading, self.profile = labels, labels.reading, labels.profile

    def without_repeats(self, outputs: list[Output]) -> list[Output]:
        """Leave out what only restates another model: its labels, logits or confidence."""
        scored = [o for o in outputs if not o.label and o.tier is Tier.NAME_AND_VALUES]
        scored = [each for each in scored if not misfit(self.reading, each)][:_MOST_CHECKED]
        other_truths = {
            names.owner_words(column)
            for column in self.reading.roles.free
            if self.reading.options.label and could_be_truth(self.profile, column)
        } - {frozenset()}
        other_targets = self._other_targets()
        outputs = [o for o in outputs if names.owner_words(o.name) not in other_targets]
        kept: list[Output] = []
        for output in sorted(outputs, key=lambda each: (bool(each.label), bool(each.aliases))):
            original = next((each for each in scored if self._restates(output, each)), None)
            if original and output.label and self._has_gaps(original) and original in kept:
                kept[kept.index(original)] = replace(original, fallback=output)
            elif original or (not output.label and names.owner_words(output.name) in other_truths):
                continue
            elif not any(self._is_same_labels(output, each) for each in kept):
                kept.append(output)
        return kept

    def _other_targets(self) -> set[frozenset[str]]:
        """Name the file's other targets: with "true_site", "pred_site" predicts something else."""
        truth = self.profile.truth
        own = _target_words(self.reading.roles.label or "")
        targets = {
            _target_words(column)
            for column in filter(names.says_truth, self.reading.roles.free)
            if truth and (other := self.profile.classes(column)) and not truth.is_relabelling(other)
        }
        return targets - {own, frozenset()}

    def _has_gaps(self, output: Output) -> bool:
        is_long = bool(self.reading.roles.model_names)
        return is_long and bool(np.isnan(self.reading.table.parse(output.scores[0])[0]).any())

    def _restates(self, output: Output, original: Output) -> bool:
        if output is original:
            return False
        own, other = (owner_of(self.reading, each) for each in (output, original))
        if output.label:
            if own == other or not own:
                return True
            is_cut = self.labels.follows(self.labels.codes(output), original, 0.02)
            return is_cut and not (names.is_learner(output.label) and other)
        if self._is_probability(original) and not self._is_probability(output):
            return own == other and len(output.scores) > 1
        if not (output.is_single_score and self.labels.could_be_confidence(output.scores[0])):
            return False
        values = self.profile.matrix(original.scores)
        highest = values.max(axis=0) if len(values) > 1 else abs(values[0] - 0.5) + 0.5
        is_highest = np.allclose(self.profile.values(output.scores[0]), highest, atol=0.006)
        return is_highest and bool((values < 0.5).any())

    def _is_probability(self, output: Output) -> bool:
        is_raw = "raw" in names.words_of(output.scores[0]) or self.profile.is_log(output.scores[0])
        values = self.profile.raw(output.scores[0])
        return not is_raw and not ((values < 0) | (values > 1)).any()

    def _is_same_labels(self, output: Output, other: Output) -> bool:
        """Whether two columns, such as a code and a name, are one model's predictions."""
        if not (output.label and other.label) or output.scores or other.tier > output.tier:
            return False
        is_named = all(names.is_learner(each.label) for each in (output, other))
        is_related = (
            owner_of(self.reading, output) <= owner_of(self.reading, other) | names.FORM_WORDS
        )
        is_same = np.array_equal(self.labels.codes(output), self.labels.codes(other))
        return is_same and is_related and not is_named
