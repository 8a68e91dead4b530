import shutil
import subprocess

import pandas as pd
import pytest

import metricspace
from metricspace.analyses.latex import to_latex
from tests.made_up import noisy_models

NAMES = ["[best]", "*star", "a|b", 'say "hi"', r"a_b & \c 5% #1 $x^2$ {~}", "SVM γ=0.1 Δ", "é--<>`"]


def test_text_is_escaped_and_numbers_are_rounded():
    table = pd.DataFrame({"Learner": [r"a_b & \c", "d", "e"], "AUC": [0.9, -0.25, None]})
    assert to_latex(table, "").splitlines()[5:-3] == [
        r"Learner & AUC \\",
        r"\midrule",
        r"a\_b \& \textbackslash{}c & $0.900$ \\",
        r"d & $-0.250$ \\",
        r"e & -- \\",
    ]


def test_a_papers_table_has_the_intervals_the_rows_and_the_version():
    labels, models = noisy_models(1200, forest=1, net=2)
    ev = metricspace.evaluate(labels, models)
    latex = ev.scores(["AUC", "log_loss"]).to_latex()
    assert r"Model & ROC AUC & Log loss \\" in latex
    for row in ev.intervals(["AUC", "log_loss"]).table.itertuples():
        (line,) = [line for line in latex.splitlines() if line.startswith(row.model)]
        assert f"${row.value:.3f}$" in line
        assert f"({row.low:.3f}, {row.high:.3f})" in line
    assert f"1,200 test rows, {labels.sum()} of them positive" in latex
    assert f"Metric Space {metricspace.__version__}" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_every_table_compiles_whatever_the_names(packages, tmp_path):
    labels, models = noisy_models(300, **dict.fromkeys(NAMES, 1))
    ev = metricspace.evaluate(labels, models, models={name: {"learner": name} for name in NAMES})
    results = [ev.scores(), ev.intervals("AUC"), ev.learners(), ev.compare(*NAMES[:2]), ev.regret()]
    results += [ev.diagnose(NAMES[3]), ev.metric_map(), ev.correlations(), ev.ensemble("RMS")]
    labels, models = noisy_models(300, **{f"run {number}": 1 for number in range(60)})
    sweep = metricspace.evaluate(labels, models)
    results += [sweep.intervals("AUC"), sweep.scores()]
    assert results[-1].to_latex().count("\nrun ") == 60
    body = "".join(result.to_latex() for result in results)
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
        f"\n{body}\n\\end{{document}}\n",
        encoding="utf-8",
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert ran.returncode == 0, ran.stdout[-2000:]
    assert "Float too large" not in ran.stdout
