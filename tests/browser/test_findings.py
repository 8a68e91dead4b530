import io

import pandas as pd
import pytest

from metricspace.analyses import findings
from metricspace.analyses.findings import FindingsParams, bagging
from metricspace.analyses.scope import Selection


def test_every_claim_shows_its_computed_verdict_and_figures(tab, explorer):
    found = explorer.run(findings.run, Selection(), FindingsParams())
    tab.open("/findings")
    assert tab.text("#findings-answer") == found.headline
    assert found.close_calls in tab.text("#findings-verdicts")
    assert found.against_chance in tab.text("#findings-control")
    for each in found.claims:
        verdict = each.verdict + " close" * each.is_close
        assert f"{verdict} {each.result.summary}" in tab.text(f"#claim-{each.number}")
        assert len(tab.traces(f"claim-{each.number}")) == each.result.figures.shape[1]
    table = pd.read_csv(io.BytesIO(tab.download("Download The verdicts as CSV")))
    assert table["verdict"].tolist() == [each.verdict for each in found.claims]
    table = pd.read_csv(io.BytesIO(tab.download("Download claim 13 as CSV")), index_col=0)
    assert table["score"].to_dict() == pytest.approx(
        found.claims[12].result.figures["score"].to_dict()
    )
    assert b"Bagged trees" in tab.download("Download claim 13 as SVG")

    tab.press("No learner dominates")
    assert 0 <= tab.page.locator("#claim-11").bounding_box()["y"] + 1 < 300

    tab.choose("Problem", "Telescope")
    assert (
        f"calibration error from {bagging(explorer.load('telescope')).models['CAL'].iloc[0]:.3f}"
        in tab.text("#findings-bagged")
    )
    tab.press("2006, with calibration")
    assert "SVM + Platt" in tab.text("#findings-learners")
    assert tab.query == {"example": "telescope", "year": "2006"}
