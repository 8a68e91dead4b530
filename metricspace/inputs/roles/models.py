"""Choose the models among the candidates: the best tier wins, or the user is asked."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from metricspace.errors import InputError
from metricspace.inputs.class_spelling import ClassIndex
from metricspace.inputs.questions import Question, WhichModels
from metricspace.inputs.roles import names
from metricspace.inputs.roles.class_columns import ClassColumns
from metricspace.inputs.roles.kinds import Kind
from metricspace.inputs.roles.mismatches import misfit, no_model
from metricspace.inputs.roles.predicted_labels import PredictedLabels
from metricspace.inputs.roles.profile import Profile, Separation
from metricspace.inputs.roles.reading import Output, Reading, Tier
from metricspace.inputs.roles.repeats import Repeats, owner_of
from metricspace.inputs.roles.truth import better_label
from metricspace.wording import Caution, listed

_SCORE_KINDS = (Kind.PROBABILITY, Kind.MARGIN)
_MOST_CHECKED = 60
_MOST_RIVALS = 3


def with_outputs(reading: Reading, profile: Profile) -> Reading:
    """Find each model's columns."""
    return _ModelSearch(reading, profile).choose()


class _ModelSearch:
    """Collects the candidates for models, and chooses among them."""

    def __init__(self, reading: Reading, profile: Profile) -> None:
        self.reading, self.profile, self.source = reading, profile, reading.table.source
        table, self.named_scores = reading.table, set(reading.named_scores)
        self.ignored = set(map(table.find, reading.options.ignore))
        usable = {*self.named_scores, *reading.roles.free} - set(table.borrowed)
        # Leaving out one of a multiclass model's columns leaves out the model.
        usable |= self.ignored if reading.is_multiclass else set()
        columns = [c for c in table.names if c in usable and not self._is_of_true_class(c)]
        self.labels = PredictedLabels(reading, profile, columns)
        self.is_binary = self.labels.is_binary

        candidates = list(self.labels.top_k())
        candidates += ClassColumns(reading, profile, _without(columns, candidates)).find()
        sure = [each for each in candidates if each.tier is not Tier.NOTHING]
        candidates += self.labels.find(
            [c for c in _without(columns, sure) if c not in self.ignored]
        )
        self.rest = [c for c in _without(columns, candidates) if c not in self.ignored]
        singles = [self._single(column) for column in self.rest if self._could_be_score(column)]
        candidates = [each for each in candidates if self.ignored.isdisjoint(each.columns)]
        # A single score cannot rank three classes, even if one of them has no rows.
        has_more = not reading.positive and any(len(each.classes) > 2 for each in sure)
        self.candidates, self.singles = (
            [*candidates, *singles * (self.is_binary and not has_more)],
            singles,
        )

    def choose(self) -> Reading:
        if self.named_scores:
            chosen, error = self._named_by_user()
        else:
            self.candidates = Repeats(self.labels).without_repeats(
                self._judged_by_predicted_labels(self.candidates)
            )
            chosen, error = self._by_tier()
        usable = [each for each in chosen if not misfit(self.reading, each)]
        if not error and not usable:
            error = better_label(self.reading, self.profile) or (
                misfit(self.reading, chosen[0]) if chosen else self._no_model()
            )
        elif not error and len(usable) < len(chosen):
            # Beside predicted labels alone, scores are too valuable to leave out.
            is_needed = self.named_scores or all(each.label for each in usable)
            unusable = next(each for each in chosen if each not in usable)
            error = misfit(self.reading, unusable) if is_needed else None
        if error:
            return self.reading.with_error(error)
        place = {column: number for number, column in enumerate(self.reading.table.names)}
        usable.sort(key=lambda each: min(map(place.__getitem__, each.columns)))
        if len({each.name for each in usable}) < len(usable):
            usable = [replace(each, name=each.columns[0]) for each in usable]
        return replace(self.reading, outputs=tuple(usable)).noting(*self._cautions(usable))

    def _is_of_true_class(self, column: str) -> bool:
        """Whether it is the probability of each row's true class, which is made from the labels."""
        is_named = names.TRUTH_WORD.occur_in(column) or "correct" in names.words_of(column)
        if (
            not is_named
            or column in self.named_scores
            or self.profile.kind(column) is not Kind.PROBABILITY
        ):
            return False
        classes = self.reading.classes
        (true,) = ClassIndex(classes).match(["true"])
        if true < 0:  # it is, unless it is named after a class such as "real"
            return not any(set(names.words_of(column)) & {*names.words_of(c)} for c in classes)
        # "p_true" may be the positive class's, but that is not high for the negatives.
        is_negative = (self.profile.labels >= 0) & (self.profile.labels != true)
        is_high = self.profile.values(column)[is_negative] > 0.5
        return is_high.sum() > len(is_high) / 2 and not self._has_complement(column)

    def _has_complement(self, column: str) -> bool:
        others = (self.profile.raw(c) for c in self.reading.roles.free[:_MOST_CHECKED])
        return any(np.allclose(each + self.profile.raw(column), 1, atol=0.01) for each in others)

    def _no_model(self, named_scores: Sequence[str] = ()) -> InputError:
        scores = [o.name for o in self.singles if o.name in named_scores or o.tier <= Tier.VALUES]
        predicted = named_scores or list(filter(names.says_predicted, self.rest))
        return no_model(self.labels, predicted, scores)

    def _could_be_score(self, column: str) -> bool:
        if column in self.named_scores or column in names.SCORE or column in names.PREDICTION:
            # A few words among numbers are refused by line later.
            return self.profile.kind(column) is not Kind.TEXT or self._is_free_text(column)
        is_whole = not self.profile.kind(column).is_fractional
        is_key = names.hints_at_id(column) or column in names.INDEX or names.is_subject(column)
        is_weight = column in names.WEIGHT or column in names.SAMPLE_WEIGHT
        return self.profile.is_numeric(column) and not (is_weight or (is_whole and is_key))

    def _is_free_text(self, column: str) -> bool:
        cells = self.profile.spellings(column)
        return cells is not None and len(cells.names) > max(20, 2 * len(self.reading.classes))

    def _single(self, column: str) -> Output:
        """Rate one column as the positive class's score."""
        output, kind = Output(column, Tier.NOTHING, (column,)), self.profile.kind(column)
        if column in self.named_scores:
            return output
        if column in names.SCORE or column in names.PREDICTION:
            is_code = kind in (Kind.WHOLE, Kind.TEXT, Kind.EMPTY)
            return replace(output, tier=Tier.NAME if is_code else Tier.NAME_AND_VALUES)
        is_worded = names.has_score_word(column)
        if kind is Kind.BINARY:
            is_named = names.PROBABILITY_WORD.occur_in(column) or names.is_learner(column)
            is_tree = (
                self.profile.is_float_zero_or_one(column) and self._fit(output).is_above_chance
            )
            tier = Tier.VALUES if is_tree else Tier.NOTHING
            return replace(output, tier=Tier.NAME_AND_VALUES if is_named else tier)
        if kind not in _SCORE_KINDS:
            is_named = is_worded or names.is_learner(column)
            return replace(output, tier=Tier.NAME if is_named else Tier.NOTHING)
        if is_worded or names.is_learner(column):
            return replace(output, tier=Tier.NAME_AND_VALUES)
        if names.mentions_learner(column) and self._fit(output).is_above_chance:
            return replace(output, tier=Tier.NAME_AND_VALUES)
        return replace(output, tier=Tier.NOTHING if names.is_weight(column) else Tier.VALUES)

    def _named_by_user(self) -> tuple[list[Output], InputError | None]:
        """Choose the candidates whose columns the user named."""
        chosen = [
            each for each in self.candidates if self.named_scores & {*each.columns, *each.spare}
        ]
        if self.is_binary:  # a confidence is used only if it is named
            chosen = [
                replace(o, scores=()) if o.label and self.named_scores.isdisjoint(o.scores) else o
                for o in chosen
            ]
        chosen = [self._with_user_name(each) for each in chosen]
        astray = _without(self.reading.named_scores, chosen)
        return chosen, self._no_model(astray) if astray else None

    def _with_user_name(self, output: Output) -> Output:
        """Name the model as the user did: the columns "forest[cat]" and so on are "forest"."""
        keys = {column.rpartition("[")[0] for column in output.columns if column.endswith("]")}
        if len(keys) == 1 and len(output.columns) > 1 and all(keys):
            return replace(output, name=keys.pop())
        is_by_score = output.label and output.scores and output.label not in self.named_scores
        return replace(output, name=output.scores[0]) if is_by_score else output

    def _judged_by_predicted_labels(self, outputs: list[Output]) -> list[Output]:
        """Promote a score whose threshold gives the predicted labels, and demote features."""
        predicted = [
            o for o in outputs if o.label and not o.scores and names.says_predicted(o.label)
        ]
        codes = [self.labels.codes(each) for each in predicted[:_MOST_RIVALS]]

        singles = [o for o in outputs if o.is_single_score and not o.classes]
        is_among_features = sum(o.tier > Tier.NAME_AND_VALUES for o in singles) > _MOST_RIVALS
        promoted: list[Output] = []
        for each in codes:
            cut = [o for o in singles if self.labels.follows(each, o) and self._varies(o)]
            # On few rows many features give the same cut, and then none of them stands out.
            if len(cut) == 1:
                promoted += cut

        def judged(output: Output) -> Output:
            if not (codes and output.is_single_score and not output.classes):
                return output
            if output in promoted:
                return replace(output, tier=Tier.NAME_AND_VALUES)
            # "credit_score" beside "y_pred" is a feature, if it does not explain the predictions.
            is_unrelated = not any(self.labels.follows(each, output, 0.15) for each in codes)
            is_probability = self.profile.kind(output.scores[0]) is Kind.PROBABILITY
            if output.tier is not Tier.NAME_AND_VALUES or names.says_output(output.scores[0]):
                return output
            if is_unrelated and self.profile.has_enough_rows and not is_probability:
                return replace(output, tier=Tier.NAME)
            # Among other features, so is a score from 0 to 1 of which they are no threshold.
            is_source = any(self.labels.follows(each, output, 0.01) for each in codes)
            if is_among_features and not is_source and self._is_weakly_named(output):
                return replace(output, tier=Tier.NAME)
            return output

        return list(map(judged, outputs))

    def _varies(self, output: Output) -> bool:
        """Whether it has more values than an indicator, or than a weight for each class."""
        return len(np.unique(self.profile.raw(output.scores[0]))) > 2

    def _by_tier(self) -> tuple[list[Output], InputError | None]:
        """Choose the candidates with the strongest evidence, or ask which are models."""
        named, by_values, by_name, others = (
            [each for each in self.candidates if each.tier is tier] for tier in Tier
        )
        numeric = [o for o in [*by_values, *by_name, *others] if o.is_single_score]
        numeric = [o for o in numeric if self.profile.kind(o.scores[0]) is not Kind.BINARY]
        weights = [o for o in numeric if names.is_weight(o.name)]
        numeric = [o for o in numeric if o not in weights]
        has_features = self._has_features(numeric, bool(named))
        rivals = [o for o in [*by_values, *weights] if self._could_be_model(o, has_features)]
        if len(rivals) > _MOST_RIVALS and has_features:
            # So many are features too, unless this file's models go by bare names like theirs.
            is_sweep = len(named) > 1 and all(map(_is_only_learner, named))
            rivals = list(filter(self._could_be_model, by_values)) if is_sweep else []
        if named:
            return self._beside_named(named, by_values, rivals, has_features)
        scores = [each for each in by_values if not each.label]
        labels = [each for each in by_values if each.label]
        if by_name and not rivals and (has_features or not scores):
            return _marked_as_guessed(by_name, len(by_name) > 1), None
        if not self.is_binary and scores:
            return [], self._which(by_values, "a feature")
        if any(each in rivals for each in weights):
            return [], self._which([*scores, *rivals], "sample weights")
        if scores and not (has_features and len(numeric) > 1):
            return _marked_as_guessed(
                list(filter(self._is_scored, by_values)), len(by_values) > 1
            ), None
        flags = [o for o in others if o.label and not self._is_copy(o)]
        flags += [o for o in others if o.is_single_score and o not in [*numeric, *weights]]
        words = [o for o in labels if o.scores or self.profile.kind(o.label) is Kind.TEXT]
        if words and not any(self._fit(each).is_above_chance for each in numeric):
            return _marked_as_guessed(words, len(words) > 1), None
        has_numbers = bool(numeric or (self.singles and not self.is_binary))
        if not has_numbers and (labels or (flags and (self.is_binary or len(flags) == 1))):
            chosen = labels if self.profile.has_enough_rows and labels else [*labels, *flags]
            return _marked_as_guessed(chosen, len(chosen) > 1), None
        if len(numeric) == 1 and not labels:
            return numeric, None
        return [], self._which([*numeric, *labels], "a feature") if numeric or labels else None

    def _beside_named(
        self, named: list[Output], by_values: list[Output], rivals: list[Output], has_features: bool
    ) -> tuple[list[Output], InputError | None]:
        """Choose when some names mark models. Beside "rf_prob", "ours" may be one too."""
        scores = [each for each in named if each.scores]
        if any(not owner_of(self.reading, each) for each in scores):
            sure = [
                o for o in named if not self._is_weakly_named(o) or not owner_of(self.reading, o)
            ]
            return sure, None
        if scores and not has_features and all(map(_is_only_learner, scores)):
            # Where the learners need no word such as "prob", other models need none either.
            return [
                *named,
                *_marked_as_guessed([o for o in by_values if self._is_scored(o)], True),
            ], None
        if not scores and not self.profile.has_enough_rows:
            rivals = [each for each in by_values if each.is_single_score]
        if rivals := [each for each in rivals if each.is_single_score]:
            return [], self._which([*named, *rivals], "a feature", rivals)
        chosen = [replace(o, is_guessed=len(named) > 1 and self._is_weakly_named(o)) for o in named]
        if not scores and all(owner_of(self.reading, each) for each in named):
            labels = [o for o in by_values if o.label and o.label not in names.LABEL]
            is_text = [o for o in labels if self.profile.kind(o.label) is Kind.TEXT]
            has_numbers = has_features or bool(self.singles)
            chosen += _marked_as_guessed(is_text if has_numbers else labels, True)
        return chosen, None

    def _is_weakly_named(self, output: Output) -> bool:
        """Whether only a word that features have too, as in "risk_score", marks it."""
        is_marked = names.says_output(output.name) or re.match(r"(?i)p_(?!val)", output.name)
        # "svm_score" is marked by "svm_pred" beside it.
        own, predicted = names.owner_words(output.name), self._predicted_owners
        return output.is_single_score and not (output.classes or is_marked or own in predicted)

    @cached_property
    def _predicted_owners(self) -> set[frozenset[str]]:
        predicted = filter(names.says_predicted, self.reading.roles.free)
        return set(map(names.owner_words, predicted)) - {frozenset()}

    def _is_scored(self, output: Output) -> bool:
        """Whether it gives scores, if only 0.0 and 1.0 as a full-grown tree does."""
        return bool(output.scores) or self.profile.is_float_zero_or_one(output.label)

    def _is_copy(self, output: Output) -> bool:
        """Whether the column only repeats the true labels."""
        return bool((self.labels.codes(output) == self.profile.labels).all())

    def _fit(self, output: Output) -> Separation:
        """How well a single score ranks the positive class, or either if none is chosen yet."""
        fit = self.profile.ranks(self.labels.positive, self.profile.values(output.scores[0]))
        return fit if self.reading.positive else Separation(0.5 + fit.strength, abs(fit.z))

    def _could_be_model(self, output: Output, among_features: bool = False) -> bool:
        """Whether it is a probability that ranks the labels. Among features it must stand out."""
        if not output.is_single_score:
            return False
        values = self.profile.values(output.scores[0])
        if self.profile.kind(output.scores[0]) is not Kind.PROBABILITY or not self._varies(output):
            return False
        fit, is_wide = self._fit(output), (values < 0.3).any() and (values > 0.7).any()
        return fit.is_above_chance and (not among_features or bool(is_wide and fit.auc > 0.7))

    def _has_features(self, numeric: Sequence[Output], has_named: bool) -> bool:
        """Whether some of these unmarked columns cannot be models, by kind, name or ranking."""
        kinds = [self.profile.kind(each.scores[0]) for each in numeric]
        margins = kinds.count(Kind.MARGIN)
        if not set(kinds) <= set(_SCORE_KINDS) or (1 < margins < len(kinds)):
            return True
        numbered = sum(names.is_numbered_feature(each.name) for each in numeric)
        if (margins and has_named) or 1 < numbered < len(numeric):
            return True
        if not self.profile.has_enough_rows:
            return False
        fits = list(map(self._fit, numeric[:_MOST_CHECKED]))
        best = max(fits, key=lambda fit: abs(fit.z), default=Separation())
        # With the wrong class as the positive one, every model ranks backwards.
        idle = [n for n, fit in enumerate(fits) if np.sign(best.z) * (fit.auc - 0.5) < 0.05]
        if any(kinds[n] is Kind.MARGIN or names.is_numbered_feature(numeric[n].name) for n in idle):
            return True
        idle = [n for n in idle if self._varies(numeric[n])]
        return abs(best.z) > 4 and len(idle) >= max(2, len(fits) / 2)

    def _which(
        self, outputs: Sequence[Output], other: str, doubtful: Sequence[Output] = ()
    ) -> Question:
        """Ask which columns are models. `other` says what else they could be."""

        def first_columns(some: Sequence[Output]) -> list[str]:
            columns = {each.columns[-1 if self.is_binary else 0] for each in some}
            return [column for column in self.reading.table.names if column in columns]

        columns, unsure = first_columns(outputs), first_columns(doubtful or outputs)
        each = "each " * (len(unsure) > 1)
        reason = f"{self.source}: {listed(unsure)} could {each}be a model's output or {other}."
        if certain := [column for column in columns if column not in unsure]:
            reason += f" The file also has predictions in {listed(certain)}."
        return WhichModels(reason, columns)

    def _cautions(self, chosen: Sequence[Output]) -> list[str]:
        """Warn of candidates that were left out, and could be a model or the truth."""
        if self.named_scores:
            return []
        used = {column for each in chosen for column in each.columns}
        left = [each for each in self.candidates if used.isdisjoint(each.columns)][:_MOST_CHECKED]
        is_crowded = sum(each.is_single_score for each in left) > 5
        truths: list[str] = []
        models: list[str] = []
        for each in left:
            if each.label and each.tier <= Tier.VALUES:
                is_truth = not (self.reading.options.label or names.says_output(each.label))
                (truths if is_truth and self.profile.truth else models).append(each.label)
            elif not each.is_single_score or each.tier is Tier.NAME_AND_VALUES:
                models += each.columns[:1] * (each.tier <= Tier.NAME)
            elif self._could_be_model(each, is_crowded) or (
                each.tier <= Tier.NAME
                and not (is_crowded or names.is_numbered_feature(each.name))
                and self._fit(each).is_above_chance
            ):
                models.append(each.name)
        unused = ((truths, "the truth or a model", "label"), (models, "a model's output", "score"))
        return [
            Caution(f"{listed(columns)} could be {role}, and {_was(columns)} not used.", option)
            for columns, role, option in unused
            if columns
        ]


def _was(columns: Sequence[str]) -> str:
    return "was" if len(columns) == 1 else "were"


def _without(columns: Sequence[str], outputs: Sequence[Output]) -> list[str]:
    taken = {column for each in outputs for column in (*each.columns, *each.spare)}
    return [column for column in columns if column not in taken]


def _is_only_learner(output: Output) -> bool:
    return output.is_single_score and not names.has_score_word(output.name)


def _marked_as_guessed(outputs: Sequence[Output], is_guessed: bool) -> list[Output]:
    return [replace(each, is_guessed=is_guessed) for each in outputs]
