import sys

import pandas as pd
import pytest

import metricspace
from metricspace.errors import UnavailableError
from tests.metrics.test_clinical import LABELS, SCORES

CLINICAL = ["AUC", "sensitivity", "npv", "calibration_slope", "observed_over_expected"]


@pytest.fixture(scope="module")
def ev():
    return metricspace.evaluate(LABELS, {"=a $x$": SCORES, "b": 9 * SCORES}, threshold=0.3)


def test_scores_and_intervals_agree_on_the_clinical_metrics(ev):
    scores, intervals = ev.scores(CLINICAL), ev.intervals(CLINICAL)
    values = intervals.table["value"].tolist()
    assert scores.table.to_numpy().ravel() == pytest.approx(values, nan_ok=True)
    assert scores.notices[-1] == intervals.notices[-1]
    assert "Calibration slope, Observed/expected (the scores are not" in scores.notices[-1]


def test_the_bundled_study_gives_them_for_the_models_that_have_predictions():
    scores = metricspace.load("adult").scores(["sensitivity", "npv"])
    assert 0 < scores.table["npv"].count() < scores.table["sensitivity"].count()
    assert "needs the labels and the model's predictions" in scores.caption


def test_exports_state_the_threshold_the_calibration_and_the_notices(ev):
    result = ev.scores(CLINICAL)
    figure = result.plot().layout.title.subtitle.text.replace("<br>", " ")
    for export in (result.to_latex(), figure):
        assert "Threshold 0.3." in export
        assert "Undefined: Calibration slope" in export
    assert "Threshold" not in ev.scores("AUC").to_latex()
    study = metricspace.load("adult")
    assert "Platt scaling" in study.learners("AUC", calibration="platt").to_latex()
    assert "Platt scaling" in study.curves(calibration="platt").full_caption


def test_saving_text_formats(ev, tmp_path):
    result = ev.scores(["AUC", "npv"])
    table = pd.read_csv(result.save(tmp_path / "scores.CSV"))
    assert table["model"].tolist() == ["'=a $x$", "b"]
    assert table["npv"].tolist() == pytest.approx(result.table["npv"].tolist())
    assert result.save(tmp_path / "scores.tex").read_text("utf-8") == result.to_latex()
    page = result.save(str(tmp_path / "scores.html")).read_text("utf-8")
    assert "Negative predictive value</th>" in page and "<script src" not in page
    with pytest.raises(metricspace.InputError, match=r"one of \.pdf, \.svg"):
        result.save(tmp_path / "scores.docx")


def test_without_kaleido_the_message_says_what_to_install(ev, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "kaleido", None)
    with pytest.raises(UnavailableError, match=r"metricspace-explorer\[images\]"):
        ev.curves().save(tmp_path / "roc.pdf")
    assert not (tmp_path / "roc.pdf").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suffix", "start"), [("pdf", b"%PDF"), ("png", b"\x89PNG"), ("svg", b"<svg")]
)
def test_saving_an_image(ev, tmp_path, suffix, start):
    pytest.importorskip("kaleido")
    saved = ev.curves().save(tmp_path / f"roc.{suffix}").read_bytes()
    assert saved.startswith(start)
    assert suffix != "svg" or b">=a $x$<" in saved


def test_latex_keeps_the_mark_of_a_constant_model():
    models = {"a": SCORES, "flat": SCORES * 0 + 0.3}
    ev = metricspace.evaluate(
        LABELS, models, models={"a": {"learner": "good"}, "flat": {"learner": "prior"}}
    )
    result = ev.learners(["AUC", "RMS"])
    (row,) = (line for line in result.to_latex().splitlines() if line.startswith("prior"))
    assert row.startswith(r"prior & $0.000$ & $-0.013$\rlap{$^\dagger$} &")
    assert r"$\dagger$ " in result.to_latex()  # the caption explains it
    assert "†" in repr(result).splitlines()[4]


def test_the_report_leads_with_the_metrics_that_people_report(tmp_path):
    ev = metricspace.evaluate(LABELS, {"a": SCORES, "b": SCORES**2})
    first = ev.report(tmp_path / "report.html").read_text("utf-8").split("<body>")[-1]
    shown, _, folded = first.split("<section>")[1].partition("<details>")
    assert "<th>ROC AUC</th><th>Average precision</th><th>Log loss</th><th>Brier score" in shown
    assert f"<td>{metricspace.score(LABELS, SCORES, metrics='log_loss').iloc[0]:.3f}</td>" in shown
    assert "Break-even point" in folded and "Break-even point" not in shown
