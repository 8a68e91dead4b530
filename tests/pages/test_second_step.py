"""What a page does when the user picks, changes or deletes something after the first view."""

import io
import json
from urllib.parse import urlencode

import pandas as pd
import pytest

import metricspace
from components.pickers import METRICS, PROBLEM_ID
from components.upload.rows import PROBLEM as PROBLEM_WITH_ROWS
from metricspace.metrics.ranking import Rules
from metricspace.metrics.standard import TEN
from metricspace.workspace.new_models import scored_model
from metricspace.workspace.saved_blends import save_blend
from pages import ensemble, learners, models
from tests.made_up import add_problem, finished, noisy_models

pytestmark = pytest.mark.slow


@pytest.fixture
def churn(explorer):
    noises = {f"noise {n}": n / 4 for n in range(12)}
    return add_problem(explorer, *noisy_models(300, **noises), validation=100)


def table_of(screen, button):
    return pd.read_csv(io.StringIO(screen.download(button)))


@pytest.mark.parametrize(
    "address", ["/curves?models", "/compare?models", "/errors?models", "/ensemble?candidates"]
)
def test_no_model_stands_in_for_one_that_is_deleted_or_of_another_problem(
    show, explorer, churn, address
):
    explorer.catalog.delete_model(churn[0])
    text = show(f"{address}={churn[0]},{churn[1]}&problem=churn").text()
    assert '"noise 0" is in the bin' in text and "There is no answer" in text
    assert "model of Adult, not of Churn" in show(f"{address}=adult.knn-0026&problem=churn").text()


@pytest.mark.parametrize(
    ("search", "words"),
    [("0.01 svm", ["SVM", "0.01"]), ("random forest", ["RF "]), ("gamma", ["γ="])],
)
def test_a_search_takes_words_in_any_order_and_plain_names(show, search, words):
    screen = show("/ensemble?problem=telescope&candidates=telescope.knn-0026")
    assert screen[ensemble.MODELS.id]["data"][-1]["label"] == "Type to find others"
    offered = screen.set(ensemble.MODELS.id, searchValue=search)[ensemble.MODELS.id]["data"]
    *found, picked = (each for each in offered if not each.get("disabled"))
    assert found and all(word in each["label"] for each in found for word in words)
    assert picked["value"] == "telescope.knn-0026"


def test_a_picked_metric_joins_the_problems_usual_ones(show, churn):
    screen = show("/learners?problem=churn")
    screen.set(METRICS.id, value=[*screen[METRICS.id]["value"], "MCC"])
    screen.set(learners.JUDGE.id, value="ECE")
    assert list(table_of(screen, "learners-ranking-csv"))[1:14] == [*TEN, "MCC", "ECE", "Mean"]
    assert screen.with_class("unavailable") == []


@pytest.mark.parametrize("address", ["/correlations?metrics=AUC,RMS,Gone", "/ensemble?target=Gone"])
def test_a_metric_that_a_link_names_in_vain_is_reported(show, churn, address):
    screen = show(f"{address}&problem=churn")
    assert "Gone" in screen["notifications"]["sendNotifications"][0]["message"]


def test_a_mix_is_dropped_with_the_target_that_it_was_made_for(show, explorer, churn):
    screen = show(f"/ensemble?problem=churn&target=RMS&candidates={churn[0]},{churn[5]}")
    finished(explorer, screen.set("search-start", n_clicks=1)[ensemble.SEARCH.job.id]["value"])
    assert "Keep the ensemble" in screen.set("search-poll", n_intervals=1).text()
    assert "Keep the ensemble" not in screen.set(ensemble.TARGET.id, value="ACC").text()


def test_the_lists_of_problems_follow_a_change(show, explorer, churn):
    upload, curves = show("/upload?problem=churn"), show("/curves?problem=churn")
    explorer.catalog.rename_problem("churn", "Renamed")
    assert "Renamed" in str(curves.set("catalog-changed", data=1)[PROBLEM_ID]["data"])
    upload.set({"does": "delete problem", "to": "churn"}, n_clicks=1)
    assert "churn" not in str(upload[PROBLEM_WITH_ROWS.id])


def test_the_count_and_the_csv_of_the_models_follow_the_table(show):
    wanted = {"name": {"filterType": "text", "type": "contains", "filter": "neighbours nearest"}}
    arranged = {"filterModel": wanted, "sortModel": [{"colId": "raw RMS", "sort": "desc"}]}
    screen = show(f"/models?problem=telescope&{urlencode({'table': json.dumps(arranged)})}")
    expected = metricspace.load_scores("telescope").query("learner == 'KNN'")["RMS"]
    assert screen.text("models-table-caption").startswith(f"{len(expected)} models")
    saved = table_of(screen, "models-table-csv")["raw RMS"]
    assert list(saved) == pytest.approx(sorted(expected, reverse=True))

    screen.set(models.ARRANGED.id, value="").set(models.LASSO.id, value="-99,-99,99,-99,0,99")
    caught = table_of(screen.set(models.HIDDEN.id, value="KNN"), "models-table-csv")["learner"]
    assert "KNN" not in set(caught) and "SVM" in set(caught)


def test_ticked_models_are_offered_only_where_they_can_go(show, churn):
    screen = show(f"/models?problem=churn&ticked={churn[0]},{churn[1]}")
    _, *links = screen["ticked-links"]["children"]
    paths = ["/curves?problem=churn&models", "/compare?problem=churn&models"]
    assert [each["props"]["href"] for each in links] == [
        f"{path}={churn[0]},{churn[1]}" for path in (*paths, "/ensemble?problem=churn&candidates")
    ]
    assert "take up to 8" in screen.set(models.TICKED.id, value=",".join(churn)).text()
    assert "different problems" in screen.set(models.TICKED.id, value="adult.a,churn.b").text()


def test_a_link_to_a_deleted_problem_mentions_the_bin(show, explorer, churn):
    explorer.catalog.delete_problem("churn")
    assert "restore it from the bin" in show("/models?problem=churn").text()


def test_the_report_follows_the_metrics_cared_about_and_the_goal(show, churn):
    report = show("/choose?problem=churn&care=MXE").download("report")
    assert "do well on cross-entropy (bits)" in report
    screen = show("/select?problem=churn&goal=cost&fn=1,000")
    assert screen.text("select-answer")[:60] in screen.download("report")


def test_a_deleted_blend_comes_back_as_it_was(show, explorer, churn):
    screen = show("/choose?problem=churn&blend=ACC:1,MXE:0.5")
    screen.set("blend-name", value="Churn score (v2)").set("blend-save", n_clicks=1)
    saved = explorer.registry["Churn-score-v2"]
    screen.set({"delete-blend": saved.id}, n_clicks=1)
    assert saved.id not in explorer.registry and saved.name == "Churn score (v2)"
    screen.set("blend-undo", n_clicks=1)
    assert explorer.registry[saved.id] == saved


@pytest.mark.parametrize("name", ["name", "Mean"])
def test_a_blend_may_have_the_name_of_a_column(show, explorer, churn, name):
    saved = save_blend(explorer, name, {"ACC": 1, "MXE": 1})
    for path in ("/learners", "/models", "/correlations"):
        screen = show(f"{path}?problem=churn&metrics=The ten,{saved.id}")
        assert screen.with_class("unavailable") == [], path
    assert len(table_of(screen, "correlations-matrix-csv")) == 11


def test_a_clicked_correlation_is_framed_and_stated(show, churn):
    screen = show("/correlations?problem=churn&x=RMS&y=FSC")
    value = table_of(screen, "correlations-matrix-csv").set_index("metric").at["FSC", "RMS"]
    caption = screen.text("correlations-pair-caption")
    assert f"F1 and root mean squared error correlate at {value:.2f}" in caption
    frame = screen["correlations-matrix-body"]["figure"]["layout"]["shapes"][-1]
    assert (frame["x0"] + 0.5, frame["y0"] + 0.5) == (TEN.index("RMS"), TEN.index("FSC"))


def test_an_upload_is_starred_among_a_studys_curves(show, explorer):
    rows = explorer.load("telescope").rows
    scores = {split: 0.2 + 0.6 * rows[split].labels for split in ("validation", "test")}
    explorer.catalog.add_models(
        "telescope", [scored_model("Mine", "upload", scores, rows, Rules())]
    )
    names = [
        trace.get("name", "") for trace in show("/curves?problem=telescope").traces("curves-roc")
    ]
    assert [name for name in names if "★" in name] == ["★ Mine"]
