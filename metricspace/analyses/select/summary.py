"""The sentences that state a selection."""

import json
import math
from collections.abc import Iterator

from metricspace.analyses.calibrated import METHODS
from metricspace.analyses.rules import Rule
from metricspace.analyses.select.candidates import preference
from metricspace.analyses.select.choice import Choice
from metricspace.analyses.select.fitting import Search, gives_too_little, is_certified
from metricspace.analyses.select.leaderboard import Outlook
from metricspace.metrics.decisions import EVERY_ROW, NO_ROW
from metricspace.metrics.goals import Goal
from metricspace.stats.certify import certifiable_level, rows_needed
from metricspace.stats.draws import Interval
from metricspace.wording import about, cited, counted, exact, significant, with_precision


def at_threshold(rule: Rule) -> str:
    """Say when a binary rule predicts positive."""
    assert rule.threshold is not None
    ends = {NO_ROW: "predict negative for every row", EVERY_ROW: "predict positive for every row"}
    return ends.get(rule.threshold, f"predict positive when score ≥ {exact(rule.threshold)}")


def with_interval(estimate: Interval) -> str:
    value, low, high = with_precision(*vars(estimate).values())
    return value if math.isnan(estimate.low) else f"{value} (95% CI {low} to {high})"


def headline(choice: Choice, outlook: Outlook, prefer: str | None) -> str:
    """State a selection whose bound, if any, is certified."""
    search, name = choice.search, cited(choice.search.rule.model)
    goal, metric = search.objective.goal, search.objective.metric
    without = with_precision(*vars(outlook.estimate).values(), outlook.without_model)[-1]
    measured = f"{metric.in_sentence} is {with_interval(outlook.estimate)}"
    if choice.broken:
        return (
            f"Do not ship {name}: the test set contradicts {goal.limit}, with "
            f"{with_interval(choice.broken)}. The validation set certified it, so the two sets "
            "may differ."
        )
    if search.rule.threshold == EVERY_ROW and goal.bound:
        return f"No model is needed: predicting positive for every row meets {goal.limit}."
    if not outlook.beats_no_model:
        baseline = "guessing" if goal.bound else "a constant prediction"
        return (
            f"No model is significantly better than {baseline}. "
            f"For the selected one, {name}, the expected {measured}, against {without}."
        )
    sentences = [f"Ship {name}{_how(search)}."]
    if goal.bound:
        limit = goal.limit[0].upper() + goal.limit[1:]
        sentences.append(f"{limit} holds {goal.at_confidence}, and the expected {measured}.")
    else:
        sentences.append(f"Its expected {measured}, against {without} with no model.")
    sentences.append(_preferred(choice, prefer) if prefer else _ties(choice))
    if choice.overruled == search.rule.model:
        sentences.append(
            "The rule that the validation set gave it was significantly worse on the test set, so "
            "this one was fitted on all labelled rows and cross-validated."
        )
    elif choice.overruled:
        sentences.append(
            f"The validation set favoured {cited(choice.overruled)}, which was significantly worse "
            "on the test set, so this was selected on all labelled rows and cross-validated."
        )
    model = search.predictions.models.iloc[search.selected]
    if json.loads(model["output"]).get("is_guessed") and not json.loads(model["params"]):
        sentences.append(
            f"The column {name} was only guessed to be a model, from its values: check that it is "
            "not a feature."
        )
    return " ".join(filter(None, sentences))


def why_uncertified(search: Search, name: str) -> str:
    """Say what these rows can certify of the best candidate, and how many the bound needs."""
    goal, rows = search.objective.goal, search.rows
    asked = rows, search.predictions.model(search.selected, rows).scores, goal, search.alpha()
    kind = "validation rows" if search.predictions.validation else "rows"
    level, needed = certifiable_level(*asked), rows_needed(*asked)
    looser = Goal(goal.kind, level=level).limit if level else "no bound of this kind"
    remedy = f"About {about(needed)} {kind} would be needed." if needed else ""
    if goal.level in (0, 1):
        remedy = "No number of rows can certify a perfect rate."
    return (
        f"Nothing to ship: {goal.limit} cannot be certified {goal.at_confidence}. These "
        f"{rows.size.rows:,} {kind} certify {looser} for {name}. "
        f"{remedy or 'More rows are unlikely to help; it takes a better model.'}"
    )


def method(search: Search) -> str:
    """Say how the model was selected, and its estimate made."""
    by = search.by.metric.in_sentence
    if search.folds:
        sentences = [
            f"Each model is calibrated where that clearly helps, and one is selected by {by}, on "
            f"all rows. The estimate comes from {len(search.folds)}-fold cross-validation of that "
            "selection, so the selected model's own row can look better."
        ]
    else:
        sentences = [
            f"Each model is calibrated where that clearly helps, and one is selected by {by}, on "
            "the validation set. The figures are from the test set."
        ]
    sentences.append("The tie set holds the truly best candidate 95% of the time.")
    if search.objective.goal.bound:
        sentences.append(
            "Thresholds are certified by exact binomial tests, safest first. A rule that another "
            "clearly beats is dropped, and the rest are compared with thresholds at the bound."
        )
    return " ".join(sentences)


def notices(choice: Choice, outlook: Outlook) -> Iterator[str]:
    search = choice.search
    objective, predictions = search.objective, search.predictions
    metric = objective.metric.in_sentence
    only_labels = gives_too_little(predictions, objective) | gives_too_little(
        predictions, search.by
    )
    if count := int(only_labels.sum()):
        yield f"Excluded: {counted(count, 'model')} with only predicted labels."
    if count := int((search.fit.is_excluded & ~only_labels).sum()):
        yield f"Excluded: {counted(count, 'model')} with near-constant or undefined scores."
    if count := sum(not is_certified(rule) for rule in search.fit.rules):
        yield f"The bound cannot be certified for {counted(count, 'model')}."
    if choice.passed_over:
        yield (
            f"{cited(choice.passed_over)} has the best {search.by.metric.in_sentence}, but is "
            f"significantly worse on {metric}."
        )
    if search.folds and "validation" in predictions.problem.sizes and not choice.overruled:
        yield "The validation set is not used, because some models have no predictions for it."
    if not outlook.beats_no_model and outlook.gain.low > 0 and not objective.goal.bound:
        yield f"Random guessing can beat a constant on {metric}, and no model beats guessing."
    if objective.is_one_sided:
        yield (
            f"Predicting one class for every row is best on {metric}, so no threshold was tuned. "
            "A bound may suit you better."
        )


def _how(search: Search) -> str:
    rule = search.rule
    if search.objective.judged != "labels":
        name = METHODS.get(rule.calibration, "").lower().replace("platt", "Platt")
        return f", with {name}" if name else ", with no calibration"
    return f" and {at_threshold(rule)}" if rule.task.has_threshold else ""


def _ties(choice: Choice) -> str:
    if not choice.board.tied.any():
        return ""
    if others := int(choice.board.tied.sum()) - 1:
        verb = "is" if others == 1 else "are"
        return f"{counted(others, 'other model')} {verb} tied with it."
    return "Every other model is significantly worse." * int(choice.search.can_ship.sum() > 1)


def _preferred(choice: Choice, name: str) -> str:
    search, board = choice.search, choice.board
    values = preference(search.predictions.models, name)
    if (count := int(board.tied.sum())) < 2:
        return f"No other model is tied with it, so {name} decides nothing."
    value, shortfall = values[search.selected], board.largest_shortfall(search.selected)
    if not value <= min(each for each in values[board.tied] if not math.isnan(each)):
        return f"No tied model with a lower {name} could be certified."
    return (
        f"It has the lowest {name} ({value:.3g}) of {count:,} tied models, and gives up at most "
        f"{significant(shortfall)} in {search.objective.metric.in_sentence}."
    )
