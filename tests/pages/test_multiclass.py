"""The pages on problems that are multiclass, bundled and uploaded."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score

import metricspace
from tests.multiclass import CLASSES, class_probabilities, class_rows
from tests.pages.contents import WITH_SELECTORS
from tests.pages.test_contents import assert_no_fault, is_drawn

ROWS = class_rows(600)
LABELS = np.array(CLASSES)[ROWS.targets]
SHARP = class_probabilities(ROWS, skill=2, sharpness=4).T
KINGDOMS = {"cat": "animal", "dog": "animal", "fox": "animal", "oak": "plant", "rose": "plant"}


@pytest.fixture
def add(explorer, monkeypatch):
    monkeypatch.setenv("METRICSPACE_WORKSPACE", str(explorer.catalog.workspace))
    return lambda labels, models, **options: metricspace.evaluate(labels, models, **options).save(
        "Zoo"
    )


def explained_panels(screen):
    """Open every tab, and give the panels that are not drawn."""
    explained = set()
    for _ in screen.each_tab(but="many"):
        assert_no_fault(screen)
        explained |= {each for each in screen.panels() if not is_drawn(screen, each)}
    return explained


def field(screen, label):
    return next((each for each in screen.with_class("field") if each["label"] == label), None)


@pytest.mark.parametrize("path", [*WITH_SELECTORS, "/model/frogs.nb-0003"])
def test_a_bundled_problem_is_drawn_on_every_page(show, path):
    explained = explained_panels(show(f"{path}?problem=frogs"))
    # The classical tests assume independent rows, and these come in recordings. The second best
    # learner has a selected model without stored predictions. Validate waits for new rows.
    expected = {"select-prevalence", "compare-tests", "learners-ranks", "validate-overview"}
    assert explained <= expected


@pytest.mark.parametrize("path", ["/?tab=problems&", "/correlations?", "/learners?", "/choose?"])
def test_the_five_can_be_selected_together(show, path):
    screen = show(f"{path}problem=all.many")
    assert "5 multiclass problems" in screen.text()
    assert explained_panels(screen) == set()


def test_a_page_of_one_problem_opens_the_first_of_the_five(show):
    assert field(show("/errors?problem=all.many"), "Problem")["value"] == "letters"


@pytest.mark.parametrize("predictions", [SHARP, LABELS[::-1]], ids=["probabilities", "calls"])
def test_every_panel_on_a_lone_model_is_drawn_or_says_why_not(show, add, explorer, predictions):
    add(LABELS, {"mine": predictions})
    [model] = explorer.load("zoo").table.models.index
    for path in [*WITH_SELECTORS, f"/model/{model}"]:
        screen = show(f"{path}?problem=zoo")
        for _ in screen.each_tab(but="many"):
            assert_no_fault(screen)
            for panel in screen.panels():
                assert is_drawn(screen, panel) or screen.text(f"{panel}-state"), panel


def test_errors_gives_scikit_learns_matrix_and_folds_the_hierarchy(show, add):
    add(LABELS, {"mine": SHARP}, hierarchy=KINGDOMS)
    screen, calls = show("/errors?problem=zoo"), np.array(CLASSES)[SHARP.argmax(axis=1)]

    def matrix():
        return pd.read_csv(io.StringIO(screen.download("errors-matrix-csv")), index_col=0)

    assert (matrix().to_numpy() == confusion_matrix(LABELS, calls)).all()
    screen.set(field(screen, "Merge to")["id"], value="1")
    folded = [[KINGDOMS[each] for each in own] for own in (LABELS, calls)]
    assert (matrix().to_numpy() == confusion_matrix(*folded)).all()
    assert "at level 1" in screen.text("errors-answer")

    screen.set(field(screen, "Problem")["id"], value="beans")
    assert field(screen, "Merge to") is None and matrix().shape == (7, 7)


def test_with_too_many_classes_for_a_matrix_the_worst_confusions_are_listed(show, add):
    rows = class_rows(3000, classes=[f"c{number:02}" for number in range(60)])
    add(np.array(rows.classes)[rows.targets], {"mine": class_probabilities(rows).T})
    [bars] = show("/errors?problem=zoo").traces("errors-matrix")
    assert bars["type"] == "bar" and bars["x"] == sorted(bars["x"], reverse=True)


def test_curves_sets_the_picked_class_against_the_rest(show, add):
    add(LABELS, {"mine": SHARP})
    screen = show("/curves?problem=zoo")
    assert "the predicted class's probability" in screen.text("curves-calibration")
    screen.set(field(screen, "Class (one-vs-rest)")["id"], value="oak")
    area, (_, curve) = roc_auc_score(LABELS == "oak", SHARP[:, 3]), screen.traces("curves-roc")
    assert np.trapezoid(curve["y"], curve["x"]) == pytest.approx(area, abs=0.003)
    assert f"{area:.3f} for “oak”" in screen.text("curves-answer")
    assert f"{roc_auc_score(LABELS, SHARP, multi_class='ovr'):.3f}" in screen.text("curves-scores")
    assert field(show("/curves?problem=adult"), "Class (one-vs-rest)") is None


def test_each_task_is_offered_its_own_calibrations(show):
    def offered(problem):
        screen = show(f"/correlations?problem={problem}")
        return {each["value"] for each in field(screen, "Calibration")["data"]}

    assert offered("all.many") - offered("adult") == {"temperature"}
    assert offered("adult") - offered("beans") == {"platt", "isotonic"}
