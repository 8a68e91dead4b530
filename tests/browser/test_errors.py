import io

import numpy as np
import pandas as pd

from tests.made_up import add_problem, noisy_models

ODD_VALUE = "<b>=west</b> %{x}"


def test_it_opens_on_adult_and_follows_every_choice(tab, explorer):
    labels, models = noisy_models(4000, sharp=0.2, fair=2, poor=8)
    site = np.where(np.arange(4000) % 6 == 0, ODD_VALUE, "east")
    pair = {"old": models["fair"], "new": np.where(site == "east", models["sharp"], models["poor"])}
    _, new = add_problem(explorer, labels, pair, name="Sites", **{"slice:site": site})

    tab.open("/errors")
    assert set(tab.panels().values()) == {"drawn"}
    tab.choose("Slice by", "sex").choose("Metrics", "Recall")
    assert "is significantly worse for sex = Female (recall" in tab.text(".answer")

    tab.choose("Problem", "Sites").choose("Metrics", "ROC AUC")
    assert "slice" not in tab.query
    assert f"yet loses to it for site = {ODD_VALUE}" in tab.text(".answer")
    assert ODD_VALUE in tab.page.locator("#errors-scores .xy > .yaxislayer-above").text_content()
    saved = pd.read_csv(io.BytesIO(tab.download("Download Gaps to the other rows as CSV")))
    assert set(saved.query("worse")["model"]) == {"new"}

    tab.open(f"/model/{new}").press("Where does it fail?")
    assert tab.text(".answer").startswith(f"“new” is significantly worse for site = {ODD_VALUE}")
    assert "loses" not in tab.text(".answer")


def test_a_click_on_a_slice_or_a_cell_opens_its_rows(tab, explorer):
    labels, models = noisy_models(2000, only=2)
    site, is_wrong = np.resize([ODD_VALUE, "east"], 2000), (models["only"] >= 0.5) != labels
    text = [f"=message <i>{n}</i>" for n in range(2000)]
    add_problem(explorer, labels, models, **{"slice:site": site, "slice:text": text})

    tab.open("/errors?problem=churn")
    marks = tab.traces("errors-scores")[0]
    tab.click_point("errors-scores", marks["x"][0], marks["y"][0])
    total = is_wrong[::2].sum()
    assert f"{total} of 1,000 test rows with site = {ODD_VALUE}" in tab.text("#errors-rows")
    assert "=message <i>" in tab.text(".rows-table")
    assert f"26 to 50 of {total}" in tab.press("Next").text(".pager")
    with tab.page.expect_download() as download:
        tab.page.locator(".pager a").click()
    saved = pd.read_csv(download.value.path())
    assert len(saved) == total and saved["text"].str.startswith("'=").all()

    tab.press("By class").click_point("errors-matrix", 0, 0)
    assert f"1 to 25 of {(~labels & ~is_wrong).sum():,}" in tab.text(".pager")
    tab.click_point("errors-matrix", 0, 1)
    assert f"1 to 25 of {(labels & is_wrong).sum()}" in tab.text(".pager")
    assert f"of {is_wrong.sum()}" in tab.press("Clear the filter").text(".pager")


def test_it_opens_on_the_selected_model_with_the_counts_of_select(tab, explorer):
    labels, models = noisy_models(3000, poor=6, sharp=0.5, fair=2)
    _, sharp, _ = add_problem(explorer, labels, models, name="Costs", validation=1000)
    tab.open("/select?problem=costs&goal=cost&fn=5")
    shown = pd.read_csv(io.BytesIO(tab.download("Download At this threshold as CSV"))).iloc[0]
    counts = f"{shown['fn']:.0f} false negatives and {shown['fp']:.0f} false positives"

    answer = tab.press("Errors").text(".answer")
    assert (
        answer.startswith("“sharp”") and f"threshold {shown['threshold']}, with {counts}" in answer
    )
    assert counts in tab.text("#errors-rows")
    assert counts in tab.open(f"/model/{sharp}?goal=cost&fn=5").text()
