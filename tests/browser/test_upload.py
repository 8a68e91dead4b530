import io
from pathlib import Path

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from tests.live_server import GUNICORN, serving
from tests.made_up import add_problem, noisy_models

INPUTS = Path(__file__).parents[1] / "fixtures" / "inputs"
ODD_NAME = '<img src=x> "a.b" **=ü**'


def drop(tab, file, picker="file"):
    """`file` is a path, or a table."""
    if isinstance(file, pd.DataFrame):
        file = {
            "name": "mine.csv",
            "mimeType": "text/csv",
            "buffer": file.to_csv(index=False).encode(),
        }
    tab.page.locator(f"#upload-{picker}-picker input").set_input_files(file)
    return tab.settle()


def click(tab, name):
    tab.page.get_by_role("button", name=name, exact=True).click()
    return tab.settle()


def confirm(tab, button, landing):
    tab.page.get_by_role("button", name=button).click()
    tab.page.wait_for_url(landing)
    return tab.settle()


def test_train_on_adult_and_find_the_model(tab, explorer):
    tab.open("/upload")
    train, test = (
        pd.read_csv(io.BytesIO(tab.download(f"Download {split}.csv")))
        for split in ("train", "test")
    )
    features = ["age", "education_num", "hours_per_week"]
    model = LogisticRegression().fit(train[features], train["label"])
    test["score"] = model.predict_proba(test[features])[:, 1]
    auc = roc_auc_score(test["label"], test["score"])

    drop(tab, test[["id", "score"]].assign(score=test["score"].mask(test.index == 16)))
    assert "line 18: the score is missing" in tab.text("#upload-preview")
    assert tab.page.get_by_role("button", name="Add", exact=True).is_disabled()

    drop(tab, test[["id", "score"]].sample(frac=1, random_state=0))
    assert tab.field("Add it to").input_value() == "Adult"
    assert f"AUC: {auc:.3f}" in tab.text("#upload-preview")
    tab.field("Model name").fill(ODD_NAME)
    tab.field("Learner").fill("Logistic")
    confirm(tab, "Add 1 model", "**/model/adult.*")
    assert ODD_NAME in tab.text()
    count, (stored,) = explorer.catalog.added_models("logistic")
    assert (count, stored.scores["test"]["AUC"]) == (1, pytest.approx(auc))

    tab.page.go_back()
    assert ODD_NAME in tab.settle().text("#upload-models")


def test_questions_and_corrections(tab, explorer):
    table = pd.read_csv(INPUTS / "named_classes.csv").assign(**{ODD_NAME: range(120)})
    table[ODD_NAME] /= 120
    drop(tab.open("/upload"), table)
    assert "--positive" not in tab.text("#upload-preview")
    click(tab, "donated")
    assert f'The column "{ODD_NAME}" was not used' in tab.text("#upload-preview")
    tab.choose("Positive class", "lapsed")
    assert "the classes may be swapped" in tab.text("#upload-preview")
    tab.choose("Positive class", "donated").choose(f"Role of {ODD_NAME}", "A model's scores")
    tab.field("Name of the new problem").fill("Donors")
    tab.field("Threshold").fill("0.3")
    confirm(tab, "Add 2 models", "**/select?problem=donors")
    problem = explorer.catalog.problem("Donors")
    assert (problem.models, problem.positive, problem.rules.threshold) == (2, "donated", 0.3)

    drop(tab.open("/upload"), table[::-1]).choose("Add it to", "Donors")
    assert "does not match" in tab.text("#upload-preview")
    assert click(tab, "Make it a new problem").field("Add it to").input_value() == "A new problem"
    assert click(tab, "Discard").text("#upload-review") == ""


def test_a_file_as_long_as_adult_keeps_its_labels_and_models_are_ticked(tab, explorer):
    labels, models = noisy_models(explorer.catalog.problem("adult").sizes["test"].rows, a=1, b=2)
    table = pd.DataFrame({"is_fraud": labels.astype(int), "age": range(len(labels)), **models})
    drop(tab.open("/upload"), table)
    assert tab.field("Add it to").input_value() == "A new problem"
    for name in models:
        tab.page.get_by_role("checkbox", name=name, exact=True).check()
    assert click(tab, "Use the ticked columns").text(".how-read") == (
        'Truth: "is_fraud". Positive class: "1". Models: "a" and "b". Rows: as in the file.'
    )

    drop(tab, table[["a"]])
    assert tab.field("Add it to").input_value() == ""
    assert "not significantly different from chance" in click(tab, "Adult").text(
        "#upload-preview .warning"
    )


def test_labels_in_a_second_file_and_dropped_rows(tab):
    table = pd.read_csv(INPUTS / "wide.csv")
    drop(tab.open("/upload"), table[["id", "forest"]][:99])
    assert "The file has no labels" in tab.text("#upload-preview")
    click(drop(tab, table[["id", "label"]][::-1], "labels"), "Drop them")
    assert "1 model on 99 test rows" in tab.text("#upload-preview")


def test_a_score_table_with_an_unknown_metric(tab, explorer):
    table = pd.DataFrame({"name": list("abc"), "auc": [0.7, 0.8, 0.9], "zest": [0.3, 0.1, 0.2]})
    drop(tab.open("/upload"), table).choose("Role of zest", "lower is better")
    tab.field("Name of the new problem").fill("Board")
    confirm(tab, "Add 3 models", "**/models?problem=board")
    assert not explorer.registry["zest"].higher_is_better


def test_edit_download_delete_and_restore(tab, explorer):
    labels, models = noisy_models(50, Forest=1)
    (model,) = add_problem(explorer, labels, models, name="Kept")
    click(tab.open("/upload"), "Edit Forest")
    tab.field("Name").fill("Wood")
    tab.page.get_by_label("Note").fill("<i>Second</i> try")
    assert "<i>Second</i> try" in click(tab, "Save").text("#upload-models")
    saved = pd.read_csv(io.BytesIO(tab.download("Download the predictions of Wood")))
    assert saved["score"].tolist() == pytest.approx(models["Forest"].tolist())

    assert "Wood" not in click(tab, "Delete Wood").text("#upload-models")
    click(click(tab, "Restore Wood"), "Rename the problem Kept")
    tab.field("Name").fill("Held")
    click(click(click(tab, "Save"), "Delete the problem Held"), "Restore Held")
    assert explorer.catalog.model(model).name == "Wood"

    click(tab, "Delete the problem Held").page.once("dialog", lambda dialog: dialog.accept())
    assert click(tab, "Empty the bin").text("#upload-bin") == ""
    assert explorer.catalog.bin_entries() == []


def test_a_wrong_local_copy_of_a_data_set_is_refused(tab):
    tab.open("/upload?problem=hospital")
    assert tab.page.get_by_role("button", name="Get it from the publisher").is_visible()
    drop(tab, INPUTS / "clean.csv", "dataset")
    assert "clean.csv" in tab.page.get_by_role("alert").inner_text()


def test_several_workers_under_a_prefix(open_tab, tmp_path):
    with serving(tmp_path / "lab", GUNICORN, url_prefix="/lab/", max_upload_mb=1) as server:
        tab = open_tab(f"{server.url}/lab").open("/upload")
        drop(tab, {"name": "big.csv", "mimeType": "text/csv", "buffer": b"0,1\n" * 300_000})
        assert "larger than the limit of 1 MB" in tab.text("#upload-file-picker")
        assert "12 models" in click(tab, "Try the sample: A problem of its own").text(
            "#upload-preview"
        )

        carried = """text => {
            const files = new DataTransfer();
            files.items.add(new File([text], "dropped.csv"));
            return files;
        }"""
        files = tab.page.evaluate_handle(carried, (INPUTS / "clean.csv").read_text())
        tab.page.dispatch_event("h1", "drop", {"dataTransfer": files})
        confirm(tab.settle(), "Add 1 model", "**/lab/model/dropped.*")


def test_read_only_says_why_it_is_off(open_tab, tmp_path):
    with serving(tmp_path / "shown", read_only=True) as server:
        tab = open_tab(server.url).open("/upload")
        assert "Uploads are off. This workspace is read-only" in tab.text()
        assert tab.page.locator(".picker:visible").count() == 0
        assert tab.download("Download the sample: One model on Adult").startswith(b"id,score")
        assert tab.download("Download validation.csv").startswith(b"id,age")
