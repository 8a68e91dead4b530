"""Detect models with one column per class, such as "P(no)" and "P(yes)", or "logit_0" to 9."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from metricspace.inputs.class_spelling import (
    ClassIndex,
    Family,
    named_families,
    numbered_families,
    with_siblings,
)
from metricspace.inputs.roles import names
from metricspace.inputs.roles.kinds import Kind
from metricspace.inputs.roles.profile import Profile, Separation
from metricspace.inputs.roles.reading import Output, Reading, Tier
from metricspace.inputs.roles.scales import scale_of_sum
from metricspace.metrics.labels import are_conventional
from metricspace.metrics.multiclass.kinds import softmax
from metricspace.tasks.conversion import NO_CLASS, Scale

_SIDES = ("1", "true", "yes", "pos", "positive", "0", "false", "no", "neg", "negative")
_PROBABILITY_WORD = names.Names("p pr class " + " ".join(names.PROBABILITY_WORD.words))
_SUMMARY_WORD = names.Names("max top best min mean sum total margin entropy true conf confidence")
_ROUNDING = 0.02
_CLASSES_CHECKED = 5


@dataclass
class ClassColumns:
    """Detects models with one column per class among `columns`."""

    reading: Reading
    profile: Profile
    columns: Sequence[str]

    def __post_init__(self) -> None:
        self.classes = [name for name in self.reading.classes if name != NO_CLASS]
        self.index, self.named_scores = ClassIndex(self.classes), set(self.reading.named_scores)
        self.is_binary = bool(self.reading.positive) or len(self.classes) == 2
        self.vector_of = {c: name for name, own in self.profile.vectors.items() for c in own}
        self.numeric = [column for column in self.columns if self.profile.is_numeric(column)]

    def find(self) -> list[Output]:
        """Find disjoint groups of columns. A group without `classes` could not be matched."""
        candidates = [*self._named(), *self._numbered()]
        # Of "rf_1_prob_2", either number may count the classes. They add up along the right one.
        candidates.sort(
            key=lambda o: (not self._scale(o.scores), -len(o.scores), not self._is_whole(o))
        )
        outputs: list[Output] = []
        taken: set[str] = set()
        for output in candidates:
            if taken.isdisjoint(output.scores):
                outputs.append(output)
                taken.update(output.scores)
        for output in self._unmatched([c for c in self.numeric if c not in taken]):
            if taken.isdisjoint(output.scores):
                outputs.append(output)
                taken.update(output.scores)
        return outputs

    def _is_whole(self, output: Output) -> bool:
        return set(self.classes) <= set(output.classes)

    def _scale(self, columns: Sequence[str]) -> Scale | None:
        if len(columns) < 2:
            return None
        return scale_of_sum(self.profile.matrix(columns)[:, :: 1 + len(self.profile.rows) // 300])

    def _named(self) -> Iterator[Output]:
        """Find groups of columns that are named after the classes."""
        headers = [column for column in self.numeric if column not in self.profile.table.unnamed]
        is_sided = len(self.classes) == 2 and are_conventional(self.classes)
        families = named_families(headers, [*filter(None, self.classes), *_SIDES * is_sided])
        # Of "P(cat)", "(cat)" is the class too, loosely. The reading that shares most is right.
        families.sort(key=lambda each: (-len(each.columns), -len(each.prefix + each.suffix)))
        for family in families:
            is_numbered = all(name.isdecimal() for name in family.columns)
            # Such numbers may be places: in the user's list, or among labels such as + and -.
            counts_up = is_numbered and family.is_numbered and len(family.columns) > 1
            if counts_up and (self.reading.options.classes or self.index.lacking(family.columns)):
                continue
            whole = self._with_other_classes(family, headers)
            places = self.index.match(list(whole.columns))
            pairs = zip(places, whole.columns, strict=True)
            classes = [self.classes[place] if place >= 0 else name for place, name in pairs]
            if len(set(classes)) < len(classes):
                continue
            output = Output(whole.stem, Tier.NOTHING, (*whole.columns.values(),), (*classes,))
            output = replace(output, order="numbered" if is_numbered else "named")
            if rated := self._rated(output, whole):
                yield rated

    def _with_other_classes(self, family: Family, headers: Sequence[str]) -> Family:
        """Add the columns of classes that no row has: those named alike that complete the sum."""
        own = list(family.columns.values())
        if self._scale(own) and self.is_binary:
            return family
        are_numbers = all(name.isdecimal() for name in family.columns)
        others = {
            name: column
            for name, column in with_siblings(family, headers).columns.items()
            if name not in family.columns
            and (name.isdecimal() if are_numbers else self.profile.kind(column).is_fractional)
        }
        if not others or (len(own) == 1 and not are_numbers and "" not in self.classes):
            return family
        whole = replace(family, columns=family.columns | others)
        if are_numbers or self._scale(list(whole.columns.values())):
            return whole
        left = 1 - self.profile.matrix(own).sum(axis=0)
        fitting = {
            name: column
            for name, column in others.items()
            if not (np.abs(self.profile.raw(column) - left / 2) > left / 2 + _ROUNDING).any()
        }
        if self._scale([*own, *fitting.values()]):
            return replace(family, columns=family.columns | fitting)
        if self.is_binary or not family.stem:
            return family
        scores = {name: c for name, c in others.items() if not _SUMMARY_WORD.occur_in(name)}
        return replace(family, columns=family.columns | scores)

    def _numbered(self) -> Iterator[Output]:
        """Find groups of numbered columns, which stand for the classes in order."""
        unnamed = [c for c in self.numeric if c in self.profile.table.unnamed]
        families = numbered_families([column for column in self.numeric if column not in unnamed])
        if len(unnamed := [c for c in unnamed if self.profile.kind(c) is not Kind.WHOLE]) > 1:
            families.append(Family("", "", {str(n): column for n, column in enumerate(unnamed)}))
        for family in families:
            columns = tuple(family.columns.values())
            classes = self._in_order(columns)
            is_given_by_user = (
                bool(self.reading.options.classes) or self._named_positive(columns) is not None
            )
            output = Output(family.stem, Tier.NOTHING, columns, classes)
            output = replace(output, order="named" if is_given_by_user else "assumed")
            if rated := self._rated(output, family):
                yield rated

    def _in_order(self, columns: Sequence[str]) -> tuple[str, ...]:
        """Give each column a class, as listed or sorted. Give none if the counts differ."""
        listed = self.reading.options.classes
        places = self.index.match(listed)
        classes = [self.classes[n] for n in places] if listed and min(places) >= 0 else self.classes
        if len(classes) == len(columns):
            if (own := self._named_positive(columns)) is None:
                return tuple(classes)
            others = [name for name in classes if name != self.reading.positive]
            return (*others[:own], self.reading.positive, *others[own:])
        # Labels 0, 2 and 3 beside four columns leave the second without rows.
        numbers = tuple(map(str, range(len(columns))))
        is_subset = "0" in self.classes and set(self.classes) < set(numbers) and not listed
        return numbers if is_subset else ()

    def _named_positive(self, columns: Sequence[str]) -> int | None:
        """Find the one column of a model that the user named, which is the positive class's."""
        places = [place for place, column in enumerate(columns) if column in self.named_scores]
        return places[0] if self.reading.positive and len(places) == 1 else None

    def _rated(self, output: Output, family: Family) -> Output | None:
        """Give the candidate its tier and name, or None if its values veto it."""
        columns, stem = output.scores, family.stem
        if len(columns) == 1:
            return self._alone(output, family)
        vector = self.vector_of.get(columns[0], "")
        if vector and set(columns) != set(self.profile.vectors[vector]):
            return None
        scale, kinds = self._scale(columns), {self.profile.kind(column) for column in columns}
        is_named = names.SCORE_WORD.occur_in(stem) or names.OUTPUT_WORD.occur_in(stem)
        is_named = is_named or names.says_output(stem) or stem in names.SCORE
        says_logits = names.LOGIT_WORD.occur_in(stem) and kinds != {Kind.PROBABILITY}
        output = replace(output, name=self._name(stem, vector), are_logits=says_logits)
        is_listed = bool(self.reading.options.classes and output.classes) and family.is_numbered
        is_one_model = bool(vector) or (is_listed and is_named)
        if not any(kind.is_fractional for kind in kinds) and not is_one_model:
            return self._of_whole_numbers(output, is_named, scale)
        if not scale and output.classes and Kind.MARGIN in kinds:
            output = replace(output, are_logits=says_logits or self._needs_softmax(output))
        if len(self.classes) == 2 < len(columns) and not scale:
            output = replace(output, classes=())
        if scale or is_one_model:
            return replace(output, tier=Tier.NAME_AND_VALUES)
        is_given_by_user = self.named_scores.issuperset(columns)
        is_feature = any(map(names.is_numbered_feature, columns))
        if self.is_binary:
            is_alone = len(columns) == sum(self.profile.kind(c).is_fractional for c in self.numeric)
            is_marked = (is_named or is_alone or says_logits) and not is_feature
            is_one = is_marked and self._is_one_binary_model(output, says_logits)
            return replace(output, tier=Tier.NAME_AND_VALUES) if is_one else None
        if not output.classes:  # several models' scores for one class are numbered too
            return replace(output, tier=Tier.NAME) if says_logits or is_given_by_user else None
        if is_named or not (names.owner(stem) or is_feature):
            return replace(output, tier=Tier.NAME_AND_VALUES)
        is_ranking = all(fit.is_above_chance for fit in self._fits(output))
        return replace(output, tier=Tier.VALUES if is_ranking else Tier.NOTHING)

    def _name(self, stem: str, vector: str) -> str:
        if vector and self.named_scores.issuperset(self.profile.vectors[vector]):
            return vector
        own = names.owner(vector or stem)
        if not own and self.named_scores.issuperset(self.numeric):
            return "model"
        return own if own and not own.isdecimal() else vector or stem or "model"

    def _alone(self, output: Output, family: Family) -> Output | None:
        """Accept a lone column such as "prob_spam", but not "model_1" or "yes_count"."""
        (column,), stem = output.scores, family.stem
        if not self.is_binary or self.profile.kind(column) is not Kind.PROBABILITY:
            return None
        words = names.words_of(family.prefix)[-1:] or names.words_of(family.suffix)
        if output.order == "numbered":
            is_marked = not family.suffix and bool(words) and words[0] in _PROBABILITY_WORD
        else:
            is_marked = all(word in _PROBABILITY_WORD or word in names.SCORE_WORD for word in words)
            is_marked &= not (names.words_of(family.prefix) and names.words_of(family.suffix))
        if not is_marked or (len(self.classes) > 2 and output.classes != (self.reading.positive,)):
            return None
        name = names.owner(stem) if column not in self.named_scores else ""
        return replace(output, name=name or column, tier=Tier.NAME_AND_VALUES, order="named")

    def _of_whole_numbers(
        self, output: Output, is_named: bool, scale: Scale | None
    ) -> Output | None:
        """Accept votes and a tree's probabilities, but not dummies or predicted labels."""
        values = self.profile.matrix(output.scores)
        if len(np.unique(values.sum(axis=0))) > 1 and not scale:
            is_label = 2 < len(np.unique(values)) <= len(self.classes) + 1
            is_named = is_named or self.named_scores >= set(output.scores)
            is_multi = is_named and not is_label and not self.is_binary and bool(output.classes)
            return replace(output, tier=Tier.NAME_AND_VALUES) if is_multi else None
        top = values.argmax(axis=0)
        is_truth = len({*zip(top, self.profile.labels, strict=True)}) == len(set(top))
        is_tree = self.profile.is_float_zero_or_one(output.scores[0]) or output.name == "model"
        is_model = is_named or self.named_scores >= set(output.scores) or (is_tree and not is_truth)
        return replace(output, tier=Tier.NAME_AND_VALUES if is_model else Tier.NOTHING)

    def _fits(self, output: Output, after_softmax: bool = False) -> list[Separation]:
        """How well each of the first columns ranks its own class."""
        values = self.profile.matrix(output.scores)
        if after_softmax:
            values = np.asarray(softmax(values), dtype=np.float64)
        truth = self.profile.truth
        own = [
            (truth.names.index(name), column)
            for name, column in zip(output.classes, values, strict=True)
            if truth and name in truth.names
        ]
        return [self.profile.ranks(*each) for each in own[:_CLASSES_CHECKED]] or [Separation()]

    def _needs_softmax(self, output: Output) -> bool:
        """Whether the values are logits with a shared offset, which softmax would remove."""
        if len(output.scores) == 2:
            return True
        values = np.nan_to_num(self.profile.matrix(output.scores))
        offset, spread = values.mean(axis=0).var(), values.var(axis=0).mean()
        return self.profile.rows.size >= 30 and bool(offset > spread)

    def _is_one_binary_model(self, output: Output, says_logits: bool) -> bool:
        """Whether two columns rank opposite classes, as one model's do and two models' do not."""
        if not output.classes or (len(self.classes) == 2 and {*output.classes} != {*self.classes}):
            return False
        alone, together = self._fits(output), self._fits(output, after_softmax=True)
        gain = min(each.auc for each in together) - max(each.auc for each in alone)
        is_refuted = any(fit.is_below_chance for fit in alone)
        if says_logits:
            return not is_refuted or together[0].strength >= max(fit.strength for fit in alone)
        if output.order == "named" and not output.scores[0][-1].isdigit():
            return not (is_refuted and names.owner(output.name))
        first, second = np.nan_to_num(self.profile.matrix(output.scores[:2]))
        is_mirrored = bool(np.ptp(first)) and np.std(first + second) < 0.3 * np.std(first)
        is_better = output.are_logits and gain > -0.005 and together[0].is_above_chance
        is_better = is_better and together[0].auc > max(fit.strength for fit in alone) + 0.495
        is_confirmed = all(fit.is_above_chance for fit in alone)
        return is_confirmed or is_better or (is_mirrored and output.are_logits)

    def _unmatched(self, numeric: Sequence[str]) -> Iterator[Output]:
        """Find groups that are one model's columns, though their names are not the classes."""
        fractional = [column for column in numeric if self.profile.kind(column).is_fractional]
        by_stem = defaultdict(list)
        for column in fractional:
            if column in self.vector_of:
                by_stem[self.vector_of[column]].append(column)
            elif first_word := re.match(r"[\W_]*[^\W_]+(?=[\W_])", column):
                by_stem[first_word[0]].append(column)
        by_start = defaultdict(list)  # all but the last word, as in "svm (linear)_home"
        for column in fractional:
            if start := re.match(r".*[\W_](?=[^\W_]+$)", column):
                by_start[start[0]].append(column)
        groups = [*by_stem.items(), *by_start.items()]
        if not (self.is_binary and self.named_scores.issuperset(fractional)):
            shares = [c for c in fractional if self.profile.kind(c) is Kind.PROBABILITY]
            unnamed = [column for column in shares if column not in names.SCORE]
            pairs = combinations(unnamed, 2) if self.is_binary and len(unnamed) <= 6 else ()
            groups += [("", list(each)) for each in (unnamed, *pairs)]
        for stem, columns in groups:
            scale = self._scale(columns)
            if not scale and self.is_binary and names.LOGIT_WORD.occur_in(stem):
                # Another model's logits would rank the positives too.
                fits = [self.profile.ranks(0, self.profile.raw(column)) for column in columns]
                if len(columns) != 2 or (
                    all(f.is_beyond_chance for f in fits) and fits[0].z * fits[1].z > 0
                ):
                    continue
            elif not scale or not np.ptp(np.nan_to_num(self.profile.raw(columns[0]))):
                continue
            output = Output(self._name(stem.rstrip("_ "), ""), Tier.NAME_AND_VALUES, (*columns,))
            yield self._matched_by_values(replace(output, are_logits=not scale))

    def _matched_by_values(self, output: Output) -> Output:
        """Match columns to classes as the user said, as predicted, or as the labels confirm."""
        columns = output.scores
        if len(columns) != len(self.classes):
            return output
        assumed = replace(output, classes=self._in_order(columns))
        if self.reading.options.classes or self._named_positive(columns) is not None:
            return assumed
        if classes := self._classes_by_prediction(columns) or self._classes_by_initial(columns):
            return replace(output, classes=classes)
        fits = self._fits(assumed, after_softmax=output.are_logits)
        is_confirmed = self.profile.has_enough_rows and all(fit.is_above_chance for fit in fits)
        return replace(assumed, order="assumed") if is_confirmed else output

    def _classes_by_initial(self, columns: Sequence[str]) -> tuple[str, ...]:
        """The class of each column, if the labels are initials: "H" and "A" for home and away."""
        last_words = [(names.words_of(column) or ("",))[-1] for column in columns]
        places = self.index.match([word[:1] * word.isalpha() for word in last_words])
        is_complete = sorted(places) == list(range(len(columns)))
        return tuple(self.classes[place] for place in places) if is_complete else ()

    def _classes_by_prediction(self, columns: Sequence[str]) -> tuple[str, ...]:
        """The class of each column, if a predicted label says which class the highest one is."""
        highest = np.nan_to_num(self.profile.matrix(columns)).argmax(axis=0)
        for column in filter(names.says_predicted, self.columns):
            cells = self.profile.spellings(column)
            if cells is None or len(cells.names) != len(columns):
                continue
            places = self.index.match(cells.names)
            pairs = sorted(set(zip(highest, cells.codes, strict=True)))
            is_complete = sorted(places) == list(range(len(columns))) and cells.codes.min() >= 0
            if is_complete and len(pairs) == len(set(highest)) == len(columns):
                return tuple(self.classes[places[code]] for _, code in pairs)
        return ()
