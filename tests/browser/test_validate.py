from metricspace import Client
from tests.cohorts import cohort, drifting


def test_from_an_upload_to_a_dated_decline_and_its_saved_figure(tab, server, tmp_path):
    labels, scores = cohort(4000, seed=0)
    Client(server.url).add("Sepsis", {"forest": scores}, labels=labels)
    drifting().rename(columns={"model": "forest"}).to_csv(file := tmp_path / "new.csv", index=False)
    tab.open("/upload").page.locator("#upload-file-picker input").set_input_files(file)
    tab.press("Validate the selected model on them").choose("Goal", "Recall at least")
    assert "below the bound of 0.8, from 2025-09" in tab.text("#validate-answer")
    assert set(tab.panels().values()) == {"drawn"}
    saved = tab.download("Download Against the expected range as SVG")
    assert b"12,000 new rows" in saved and b"Calibration: none" in saved

    tab.press("Week").page.reload()
    assert "from the week of 2025-0" in tab.settle().text("#validate-answer")
    assert "Choose the new rows" in tab.press("Remove").text("#validate-overview")
