"""Sort a table's columns into models of many classes, given the classes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from metricspace.errors import InputError
from metricspace.inputs.class_outputs import places_of
from metricspace.inputs.class_spelling import ClassIndex, are_shifted
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.questions import Question, WhichModels
from metricspace.inputs.roles import names
from metricspace.inputs.roles.evidence import Evidence
from metricspace.inputs.roles.kinds import Kind
from metricspace.inputs.roles.labels import Classes
from metricspace.inputs.roles.multiclass.cells import as_called, numbers_among, spelled_classes
from metricspace.inputs.roles.multiclass.families import Found, find_families, sums_to_one
from metricspace.inputs.roles.multiclass.model import ClassModel, own_words
from metricspace.inputs.roles.multiclass.ranked import ranked_models
from metricspace.inputs.roles.predicted_class import confidence_scale
from metricspace.inputs.roles.roles import Roles, says_output
from metricspace.metrics.ranking import Counts
from metricspace.wording import Caution, listed, quoted

# A language model's calls are classes with the odd refusal among them.
_FEWEST_KNOWN = 0.8
_SAME_CALLS = 0.98
_CONFIDENCE_WORD = names.Names("conf confidence certainty")


class ClassSearch:
    def __init__(
        self, evidence: Evidence, roles: Roles, options: ReadingOptions, classes: Sequence[str]
    ) -> None:
        table = evidence.table
        self.evidence, self.source, self.label = evidence, table.source, roles.label
        self.classes, self.order = classes, options.classes
        self.is_long = bool(roles.model_names)
        self.told = set(map(table.find, options.score))
        self.ignored = set(map(table.find, options.ignore))
        usable = {*self.told, *self.ignored, *roles.free, *roles.weights} - set(table.borrowed)
        columns = [column for column in table.names if column in usable]
        self.ranked: list[ClassModel] = []
        for model, own in ranked_models(evidence, columns, classes):
            columns = [column for column in columns if column not in own]
            if self.ignored.isdisjoint(model.columns) and (self.told & {*own} or not self.told):
                self.ranked.append(model)
                self.told |= {*model.columns} if self.told else set()
                self.told -= {*own} - {*model.columns}
        self.families = find_families(evidence, columns, classes, self.order)
        taken = {c for each in self.families if each.is_marked for c in each.model.columns}
        self.others = [c for c in columns if c not in taken and c not in self.ignored]

    @cached_property
    def of_classes(self) -> dict[str, Classes]:
        """The columns, beside the label, whose cells are mostly the classes."""
        return {
            column: found
            for column, found in self._discrete.items()
            if (numbers_among(found, self.classes)[found.codes >= 0] >= 0).mean() >= _FEWEST_KNOWN
            and not are_shifted(self.classes, found.names)
        }

    @cached_property
    def scored(self) -> list[ClassModel]:
        """The models with a column a class. Logits beside their probabilities are no second one."""
        models = [each.model for each in self.families if self._is_wanted(each) and each.is_matched]
        if self.told:
            return models
        probable = {own_words(each.title) for each in models if self._is_plain_probability(each)}
        return [
            each
            for each in models
            if self._is_plain_probability(each) or own_words(each.title) not in probable
        ]

    def models(self) -> list[ClassModel]:
        """Find every model, or none. Refuse columns that seem to be a model's and do not fit."""
        self._refuse_unmatched()
        for model in self.scored:
            self._require_every_class(model)
        called = [*self.ranked, *self._with_confidences(self._called())]
        self._refuse_a_row_a_class(called)
        if not (self.scored or called):
            self._ask_about_doubtful()
        used = {column for model in (*self.scored, *called) for column in model.columns}
        if astray := [c for c in self.evidence.table.names if c in self.told - used]:
            if not used:
                return []
            raise InputError(
                f"{self.source}: {listed(astray)} holds neither a class's scores nor the predicted "
                f"classes. The classes are {listed(self.classes)}."
            )
        place = {column: number for number, column in enumerate(self.evidence.table.names)}
        models = [*map(self._with_calls_for_gaps, self.scored), *called]
        return sorted(models, key=lambda model: min(map(place.__getitem__, model.columns)))

    def doubts(self, models: Sequence[ClassModel]) -> list[str]:
        """Warn of unused columns that could be a model's, or that contradict one."""
        used = {column for model in models for each in model.forms for column in each.columns}
        doubtful = [] if self.told else [c for c in self._doubtful() if c not in used]
        text = f"{listed(doubtful)} could be a model's, and went unused."
        return [Caution(text, "score")] if doubtful else []

    def is_decided(self, found: Classes) -> bool:
        """Whether these classes are the highest scores of some model."""
        return any(self._follows(found, model) for model in self.scored)

    def agreement(self, found: Classes) -> float:
        """Count the standard errors by which calls agree with the truth more often than chance."""
        if self.evidence.truth is None:
            return 0
        truth, calls = self._sampled(self.evidence.truth), self._sampled(found)
        size = len(self.classes) + 1
        shares = [np.bincount(each + 1, minlength=size) / len(each) for each in (truth, calls)]
        chance = shares[0] @ shares[1]
        return float(
            ((truth == calls).mean() - chance) / (chance * (1 - chance) / len(truth) + 1e-12) ** 0.5
        )

    @cached_property
    def confidences(self) -> list[str]:
        """The columns that are named as a score, and may be the confidence in a call."""
        return [c for c in self._scores if self._is_confidence(c)]

    @cached_property
    def _scores(self) -> list[str]:
        return [
            column
            for column in self.others
            if (column in self.told or names.has_score_word(column) or column in names.SCORE)
            and column not in self.of_classes
            and self.evidence.kind(column).is_fractional
        ]

    @cached_property
    def _discrete(self) -> dict[str, Classes]:
        columns = [c for c in self.others if not self.evidence.kind(c).is_fractional]
        found = {column: spelled_classes(self.evidence.table, column) for column in columns}
        return {
            column: as_called(each, self.classes, self.order)
            for column, each in found.items()
            if each and each.names
        }

    def _is_wanted(self, found: Found) -> bool:
        columns = found.model.columns
        if not self.ignored.isdisjoint(columns):
            return False
        return not self.told.isdisjoint(columns) if self.told else found.is_marked

    def _is_plain_probability(self, model: ClassModel) -> bool:
        first = self.evidence.raw(model.columns[0])
        is_raw = "raw" in names.words_of(model.title)
        return model.is_probability and not is_raw and not (first < 0).any()

    def _is_confidence(self, column: str) -> bool:
        if _CONFIDENCE_WORD.occur_in(column) and self.evidence.kind(column) is Kind.PROBABILITY:
            return True
        scale = confidence_scale(self.evidence, column, len(self.classes))
        return scale == 1 or (scale == 100 and _CONFIDENCE_WORD.occur_in(column))

    def _sampled(self, found: Classes) -> Counts:
        return numbers_among(found, self.classes)[self.evidence.rows]

    def _follows(self, found: Classes, model: ClassModel) -> bool:
        own = numbers_among(found, model.classes)[self.evidence.rows]
        columns = [self.evidence.raw(column) for column in model.columns]
        highest = np.fmax.reduce(columns)
        is_top = [
            place >= 0 and columns[place][row] >= highest[row] for row, place in enumerate(own)
        ]
        return bool(np.mean(is_top) >= (1 if found is self.evidence.truth else _SAME_CALLS))

    def _called(self) -> list[ClassModel]:
        """The models that give only calls."""
        found = self.of_classes
        if self.told:
            chosen = [column for column in found if column in self.told]
        else:
            marked = [c for c in found if says_output(c) or self._is_call_named_label(c)]
            owners = {own_words(model.title) for model in self.scored}
            chosen = [c for c in marked if not self.scored or own_words(c) not in {*owners, ""}]
            if not self.scored and all(map(own_words, marked)):
                chosen += [c for c in found if c not in marked and self._is_unmarked_model(c)]
            # "pred" and "predicted_label" may be one model's calls twice.
            generic = {self._sampled(found[c]).tobytes(): c for c in chosen if not own_words(c)}
            chosen = [c for c in chosen if own_words(c) or c in generic.values()]
        self._refuse_other_spelling(chosen)
        return [ClassModel(column, called=column, calls=found[column]) for column in chosen]

    def _with_calls_for_gaps(self, model: ClassModel) -> ClassModel:
        """Allow for a long table in which some models give only their calls."""
        if not (self.is_long and np.isnan(self.evidence.table.parse(model.columns[0])[0]).any()):
            return model
        calls, sure = (
            [column for column in each if own_words(column) == own_words(model.title)]
            for each in (filter(says_output, self.of_classes), self.confidences)
        )
        if len(calls) != 1 or len(sure) > 1:
            return model
        called = ClassModel(calls[0], called=calls[0], calls=self.of_classes[calls[0]])
        return replace(model, otherwise=replace(called, confidence="".join(sure)))

    def _is_call_named_label(self, column: str) -> bool:
        """Beside "true_label", "label" is what a pipeline predicted, unless it is a copy."""
        is_other = names.TRUTH_WORD.occur_in(self.label or "") and column in names.LABEL
        return is_other and not names.TRUTH_WORD.occur_in(column) and not self._is_copy(column)

    def _is_copy(self, column: str) -> bool:
        truth = self.evidence.truth
        return bool(
            truth and (self._sampled(truth) == self._sampled(self.of_classes[column])).all()
        )

    def _is_unmarked_model(self, column: str) -> bool:
        if self._is_copy(column) or column in names.LABEL or names.TRUTH_WORD.occur_in(column):
            return False
        if self.evidence.kind(column) is Kind.TEXT:
            return True
        # Small numbers may as well be a feature, and are if the file has others.
        numeric = [c for c in self.others if self.evidence.kind(c) is not Kind.TEXT]
        return all(
            c in self.confidences
            or (c in self.of_classes and (says_output(c) or self.agreement(self.of_classes[c]) > 3))
            for c in numeric
        )

    def _with_confidences(self, models: list[ClassModel]) -> list[ClassModel]:
        def paired(model: ClassModel) -> ClassModel:
            def is_own(column: str) -> bool:
                owner = own_words(column)
                is_only = len(models) == 1 and not self.scored
                return owner == own_words(model.title) or (
                    is_only and (not owner or column in self.told)
                )

            own = list(filter(is_own, self.confidences))
            own = [column for column in own if column in self.told] or own
            if len(own) > 1:
                raise Question(
                    f"{self.source}: the confidence in {quoted(model.called)} could be any of "
                    f"{listed(own)}. Leave the others out with --ignore.",
                    "ignore",
                    own,
                )
            return replace(model, confidence=own[0]) if own else model

        return list(map(paired, models))

    def _doubtful(self) -> list[str]:
        """A column of each unmarked set that ranks its classes, and calls that beat chance."""
        truth, doubtful = self.evidence.truth, []
        for each in self.families:
            model = each.model
            if each.is_marked or not each.is_matched or not self.ignored.isdisjoint(model.columns):
                continue
            if truth and self.evidence.kind(model.columns[0]).is_fractional:
                pairs = list(zip(places_of(model.classes, truth.names), model.columns, strict=True))
                fits = [
                    self.evidence.ranks_class(code, self.evidence.raw(c)) for code, c in pairs[:5]
                ]
                doubtful += model.columns[:1] * all(fit.is_above_chance for fit in fits)
        return (
            doubtful
            + [
                column
                for column, found in self.of_classes.items()
                if (self.agreement(found) > 3 or says_output(column))
                and not (self._is_copy(column) or self.is_decided(found))
            ]
            + [c for c in self._scores if not self.scored]
        )

    def _ask_about_doubtful(self) -> None:
        if not self.told and (doubtful := [c for c in self._doubtful() if c not in self._scores]):
            reason = f"{listed(doubtful)} could be a model's, or a feature."
            raise WhichModels(f"{self.source}: {reason}", doubtful)

    def _require_every_class(self, model: ClassModel) -> None:
        absent = ClassIndex(model.classes).lacking(self.classes)
        if not absent:
            return
        table, truth, where = self.evidence.table, self.evidence.truth, self.source
        if truth and (rows := np.flatnonzero(numbers_among(truth, absent) >= 0)).size:
            where = table.where(int(rows[0]), self.label or "")
        unknown = ClassIndex(self.classes).lacking(model.classes)
        spare = f" No row has {listed(unknown)}." if unknown else ""
        raise InputError(
            f"{where}: there is no column for {listed(absent)} among {listed(model.columns)}."
            f"{spare} Give every class a column, or correct the label; or score one class against "
            "the rest, with --positive."
        )

    def _refuse_unmatched(self) -> None:
        """Refuse probabilities that have no classes, rather than fall back on their calls."""
        sets = [f.model.columns for f in self.families if self._is_wanted(f) and not f.is_matched]
        advice = "List the class of each, in order, with --classes"
        if not sets and not self.scored:
            advice = "Name each column after its class"
            shares = [c for c in self.others if self.evidence.kind(c) is Kind.PROBABILITY]
            worded = [c for c in shares if names.has_score_word(c)]
            sets = [
                each
                for each in (shares, worded)
                if len(each) > 2 and sums_to_one(self.evidence, each)
            ]
            sets = [each for each in sets if not self.told or self.told.intersection(each)]
        if sets:
            raise InputError(
                f"{self.source}: the {len(sets[0]):,} columns {listed(sets[0])} cannot be matched "
                f"to the {len(self.classes):,} classes {listed(self.classes)}. {advice}."
            )

    def _refuse_a_row_a_class(self, called: Sequence[ClassModel]) -> None:
        """Refuse a melted table, whose column of classes would pass for calls."""
        truth = self.evidence.truth
        for model in called:
            if not (truth and model.calls and self._scores):
                return
            counts = pd.crosstab(truth.codes, model.calls.codes).to_numpy()
            if counts.shape[1] > 2 and not np.ptp(counts, axis=1).any():
                raise InputError(
                    f"{self.source} seems to have a row for each case and each class in "
                    f"{quoted(model.called)}. Pivot it to a row a case and a column a class."
                )

    def _refuse_other_spelling(self, chosen: Sequence[str]) -> None:
        for column, found in self._discrete.items():
            is_only = not (self.scored or chosen) or own_words(column)
            is_call = column in self.told if self.told else is_only and names.says_predicted(column)
            if is_call and column not in self.of_classes and not self.scored:
                strangers = ClassIndex(self.classes).lacking(found.names)
                are_numbers = all(name.isdecimal() for name in strangers)
                way = ", or list the classes that 0, 1, 2… stand for with --classes" * are_numbers
                raise InputError(
                    f"{self.source}: {quoted(column)} holds {listed(strangers, most=4)}, which the "
                    f"classes {listed(self.classes)} do not. Spell predicted classes as the labels "
                    f"are{way}."
                )
