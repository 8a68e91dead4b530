"""Which columns are models, when the user names none. A name suggests; the values must agree."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from metricspace.inputs.questions import Question, WhichModels
from metricspace.inputs.roles import names
from metricspace.inputs.roles.class_columns import Target, numbered_columns, scale_of_sum
from metricspace.inputs.roles.evidence import Evidence, Separation
from metricspace.inputs.roles.kinds import Kind
from metricspace.inputs.roles.predicted_class import (
    confidence_scale,
    distinct_calls,
    follows_from,
    sampled_calls,
)
from metricspace.wording import listed

_SCORE_KINDS = (Kind.PROBABILITY, Kind.MARGIN)
_MOST_CHECKED = 60
_MOST_RIVALS = 3
# Fewer rows than this cannot show that a column is unrelated to the labels.
_FEWEST_ROWS = 30


class ModelSearch:
    """Sorts the columns that have no other role. `of_classes` hold the label's classes."""

    def __init__(
        self, evidence: Evidence, columns: Sequence[str], of_classes: Sequence[str], target: Target
    ) -> None:
        self.evidence, self.target, self.source = evidence, target, evidence.table.source
        self.columns, self.of_classes, self.kind = columns, of_classes, evidence.kind
        in_sets = {column for each in target.class_columns for column in each.columns}
        self.predicted = [column for column in of_classes if names.says_predicted(column)]
        self.numeric = [
            column
            for column in columns
            if column not in in_sets and column not in of_classes and self._is_numeric(column)
        ]
        self.named = [c for c in self.numeric if c in names.SCORE or c in names.PREDICTION]
        rest = [column for column in self.numeric if column not in self.named]
        self.worded = [c for c in rest if self.kind(c).is_fractional and names.has_score_word(c)]
        worded = set(self.worded)
        self.plain = [column for column in rest if column not in worded]

    def models(self, weights: Sequence[str]) -> list[str]:
        """In the file's order."""
        of_sets = self._of_class_sets()
        scores = self._scores(of_sets)
        scores = [column for column in scores if not self._is_confidence_of(column, scores)]
        self._refuse_unnamed_classes([column for column in scores if column not in of_sets])
        chosen = {*scores, *(self._hard_beside(scores) if scores else self._hard_alone())}
        self._refuse_if_model(
            [c for c in weights if c not in names.WEIGHT and self._could_be_model(c)],
            list(chosen),
            "weights",
        )
        recognised = [c for c in self.columns if c in names.SCORE or c in names.PREDICTION]
        return [column for column in self.columns if column in chosen] or recognised

    def _scores(self, of_sets: list[str]) -> list[str]:
        """Recognised names first; then names with a telling word; then the values alone."""
        learners = [column for column in self.numeric if self._is_named_model(column)]
        if self.named:
            return [*of_sets, *self.named, *learners]
        probable = [column for column in self.worded if self.kind(column) is Kind.PROBABILITY]
        if of_sets or probable:
            chosen = [*(of_sets or self.worded), *learners]
            self._refuse_if_model(self._doubtful_beside(chosen), chosen, "a feature")
            return chosen
        if self.worded and (self._has_features(self.plain) or self._has_idle()):
            behind = [c for c in self.worded if any(self._is_behind(p, c) for p in self.of_classes)]
            chosen = [*(behind or self.worded), *learners]
            rivals = self._rivals([column for column in self.plain if column not in chosen])
            self._refuse_if_model([] if behind else rivals, chosen, "a feature")
            return chosen
        return self._behind_predicted() if self.predicted else self._by_values()

    def _of_class_sets(self) -> list[str]:
        """A column for each set. Logits beside their own probabilities are no second model."""
        sets = [each for each in self.target.class_columns if each.columns[0] in self.columns]
        shares = [each for each in sets if each.scale == "probability"]
        stems = {names.stem(each.stem) - {"raw", "log"} for each in shares}
        stems |= {frozenset() for c in self.named if self.kind(c) is Kind.PROBABILITY}
        kept = [
            each
            for each in sets
            if each in shares or names.stem(each.stem) - {"raw", "log"} not in stems
        ]
        return [column for each in kept if (column := self.target.own_column(each))]

    def _doubtful_beside(self, chosen: list[str]) -> list[str]:
        """Columns that may be models though unmarked, or features though called a score."""
        unmarked = [c for c in [*self.worded, *self.plain] if c not in chosen][:_MOST_CHECKED]
        rivals = self._rivals(unmarked)
        has_features = self._has_features([column for column in unmarked if column in self.plain])
        return rivals + [
            column
            for column in chosen
            if self.kind(column) not in _SCORE_KINDS
            and column in self.worded
            and not names.mentions_learner(column)
            and (has_features or (self.evidence.truth and not self.fit(column).is_above_chance))
        ]

    def _rivals(self, unmarked: list[str]) -> list[str]:
        """Those that could be models. Among features, they must stand out."""
        rivals = list(filter(self._could_be_model, unmarked[:_MOST_CHECKED]))
        if not self._has_features([column for column in unmarked if column in self.plain]):
            return rivals
        rivals = [c for c in rivals if self.evidence.is_like_probability(c, self.target.positive)]
        return rivals if len(rivals) <= _MOST_RIVALS else []

    def _behind_predicted(self) -> list[str]:
        """Beside a predicted class, an unmarked column must show that it is a score."""
        behind = [c for c in self.numeric if any(self._is_behind(p, c) for p in self.predicted)]
        likely = [
            column
            for column in self.numeric
            if self.kind(column) in _SCORE_KINDS or (column in behind and column in self.worded)
        ]
        # "svm_pred" is one model among others, where "y_pred" is the file's only one.
        are_models = all(map(names.stem, self.predicted)) and not self._has_features(self.numeric)
        if not all(
            column in behind
            or self._is_named_model(column)
            or (are_models and (behind or self.fit(column).is_above_chance))
            for column in likely
        ):
            candidates = [*self.predicted, *likely]
            reason = f"{self.source}: the scores could be any of {listed(candidates)}."
            raise WhichModels(reason, candidates)
        return likely

    def _by_values(self) -> list[str]:
        numeric = self.numeric
        verdicts = [column for column in self.of_classes if self.kind(column) is Kind.TEXT]
        if verdicts and not any(self.kind(column) in _SCORE_KINDS for column in numeric):
            ranking = [column for column in numeric if self.fit(column).is_above_chance]
            self._refuse_if_model(ranking, verdicts, "a feature")
            return []
        self._refuse_unnamed_classes(numeric)
        if len(numeric) > 1 and self._has_features(numeric):
            reason = f"{listed(numeric)} could each be a model's scores or a feature."
            raise WhichModels(f"{self.source}: {reason}", numeric)
        return numeric

    def _hard_alone(self) -> list[str]:
        """With no scores, the predicted classes are the models."""
        if self.predicted:
            marked = [c for c in self.of_classes if c in self.predicted or names.is_learner(c)]
            generic = [column for column in marked if not names.stem(column)]
            copies = set(generic) - set(distinct_calls(self.evidence, generic, self.target))
            return [column for column in marked if column not in copies]
        zeros_and_ones = [column for column in self.columns if self.kind(column) is Kind.BINARY]
        words = [column for column in self.of_classes if self.kind(column) is Kind.TEXT]
        marked = [column for column in zeros_and_ones if column in names.SCORE]
        return marked or [*words, *zeros_and_ones]

    def _hard_beside(self, scores: list[str]) -> list[str]:
        """Models that give only classes, as a full-grown tree does, and are not a score's cut."""
        stems = {names.stem(column) for column in scores}
        stems |= {names.stem(each.stem) for each in self.target.class_columns}
        hard = []
        for column in self.columns:
            if column not in self.of_classes and self.kind(column) is not Kind.BINARY:
                continue
            if not (stem := names.stem(column)) or stem in stems:
                continue
            if names.PROBABILITY_WORD.occur_in(column) or (
                self._is_marked_as_hard(column, scores)
                and not any(self._is_behind(column, c, 0.02) for c in scores[:_MOST_CHECKED])
            ):
                hard.append(column)
        return hard

    def _is_marked_as_hard(self, column: str, scores: list[str]) -> bool:
        if names.is_learner(column):
            return True
        if not self.fit(column).is_above_chance:
            return False
        if names.mentions_learner(column) or names.has_score_word(column):
            return not self.named
        has_only_models = set(scores) >= set(self.numeric) and not self.named
        return has_only_models and self.evidence.is_zero_or_one(column)

    def _is_behind(self, predicted: str, column: str, allowance: float = 0) -> bool:
        """Whether `column` is the score, or the confidence, that goes with these classes."""
        if predicted not in self.of_classes:
            return False
        if follows_from(self.evidence, predicted, column, self.target, allowance):
            return True
        is_confidence = confidence_scale(self.evidence, column, len(self.target.classes.names))
        return is_confidence == 1 and predicted in self.predicted

    def _is_confidence_of(self, column: str, scores: list[str]) -> bool:
        """Whether the column is only the larger of another one's two probabilities."""
        if len(scores) > _MOST_CHECKED or confidence_scale(self.evidence, column, 2) != 1:
            return False
        others = (self.evidence.numbers(other) for other in scores if other != column)
        return any(
            (p < 0.5).any()
            and np.allclose(self.evidence.numbers(column), abs(p - 0.5) + 0.5, atol=0.006)
            for p in others
        )

    def _is_numeric(self, column: str) -> bool:
        if self.kind(column) is Kind.WHOLE:
            return not (names.hints_at_id(column) or column in names.INDEX)
        return self.kind(column).is_fractional

    def _is_named_model(self, column: str) -> bool:
        if self.kind(column) not in _SCORE_KINDS or not self._varies(column):
            return False
        is_probability = self.kind(column) is Kind.PROBABILITY
        is_hinted = names.mentions_learner(column) or names.PROBABILITY_WORD.occur_in(column)
        return names.is_learner(column) or (
            is_hinted and is_probability and self.fit(column).is_above_chance
        )

    def _could_be_model(self, column: str) -> bool:
        is_probability = self.kind(column) is Kind.PROBABILITY and self._varies(column)
        return is_probability and self.fit(column).is_above_chance

    def _varies(self, column: str) -> bool:
        """Whether it has more values than a setting, or than a weight for each class."""
        return len(np.unique(self.evidence.raw(column))) > 2

    def _has_features(self, columns: Sequence[str]) -> bool:
        """Whether some of these columns cannot be models, by their kind, name or ranking."""
        unmarked = [column for column in columns if not names.is_learner(column)]
        if any(self.kind(column) not in _SCORE_KINDS for column in columns):
            return True
        # Margins without a telling name pass for models only among their like.
        margins = [c for c in unmarked if self.kind(c) is Kind.MARGIN and c in self.plain]
        margins = [c for c in margins if not (names.mentions_learner(c) or names.SCORE.occur_in(c))]
        if len(margins) < len(self.numeric) and len(margins) > (0 if self.worded else 1):
            return True
        if self.evidence.truth is None or len(self.evidence.rows) < _FEWEST_ROWS:
            return len(margins) < len(self.numeric) and any(map(names.is_numbered_feature, margins))
        fits = {column: self.fit(column) for column in self.numeric[:_MOST_CHECKED]}
        best = max(fits.values(), key=lambda fit: abs(fit.z), default=Separation())
        # With the wrong class as the positive one, every model ranks backwards.
        idle = [c for c in unmarked if c in fits and np.sign(best.z) * (fits[c].auc - 0.5) < 0.05]
        if any(self.kind(c) is Kind.MARGIN or names.is_numbered_feature(c) for c in idle):
            return True
        numbered = [column for column in unmarked if names.is_numbered_feature(column)]
        if 1 < len(numbered) < len(self.numeric):
            return True
        idle = [column for column in idle if self._varies(column)]
        return abs(best.z) > 4 and len(idle) >= max(2, len(fits) / 2)

    def _has_idle(self) -> bool:
        """Whether an unmarked column is at chance, beside a marked one that is not."""
        unmarked = [c for c in self.plain[:_MOST_CHECKED] if not names.is_learner(c)]
        is_idle = not all(self.fit(column).is_beyond_chance for column in unmarked)
        return is_idle and any(abs(self.fit(c).z) > 4 for c in self.worded[:_MOST_CHECKED])

    def fit(self, column: str) -> Separation:
        """How well the column ranks the positive class."""
        if column in self.of_classes:
            values = sampled_calls(self.evidence, column, self.target)
        else:
            values = self.evidence.numbers(column)
        return self.evidence.ranks_class(self.target.positive, values)

    def _refuse_if_model(self, doubtful: list[str], chosen: list[str], other: str) -> None:
        if doubtful:
            wanted = {*doubtful, *chosen}
            candidates = [column for column in self.evidence.table.names if column in wanted]
            each = "each " * (len(doubtful) > 1)
            reason = f"{listed(doubtful)} could {each}be a model's scores or {other}."
            if certain := [column for column in candidates if column not in doubtful]:
                reason += f" The file also has scores in {listed(certain)}."
            raise WhichModels(f"{self.source}: {reason}", candidates)

    def _refuse_unnamed_classes(self, columns: list[str]) -> None:
        pairs = list(combinations(columns, 2)) if 2 < len(columns) <= 6 else []
        sets = [
            some
            for some in [columns, *pairs]
            if len(some) <= 50 and scale_of_sum(self.evidence, some)
        ]
        sets += [
            numbered
            for stem, numbered in numbered_columns(columns, len(self.target.classes.names))
            if names.LOGIT_WORD.occur_in(stem) or scale_of_sum(self.evidence, numbered)
        ]
        if sets:
            raise Question(
                f"{self.source}: {listed(sets[0])} look like one model's scores for each class, "
                "and their names do not say which is for the positive class. Name that column "
                "with --score.",
                "score",
                sets[0],
            )
