import json
import os
from pathlib import Path

import pandas as pd
import pytest

from metricspace.cli.main import main
from metricspace.tasks.calibration import logit
from tests.made_up import add_problem, noisy_models

ODD = "a|b <i>@team</i> `x` [l](u)"
LABELS, MODELS = noisy_models(600, old=1.5, new=0.3, twin=1.5)


@pytest.fixture
def run(capsys, tmp_path):
    file = tmp_path / "scores.csv"
    more = {"margin": logit(MODELS["new"]), ODD: MODELS["new"]}
    pd.DataFrame({"label": LABELS.astype(int), **MODELS, **more}).to_csv(file, index=False)

    def run(candidate, flags="", source=(str(file),)):
        named = ["--baseline", "old", "--candidate", candidate]
        with pytest.raises(SystemExit) as stopped:
            main(["compare", *source, *named, "--metrics", "AUC,RMS", *flags.split()])
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("candidate", "flags", "status", "words"),
    [
        ("new", "", 0, "better than “old” on ROC AUC and root mean squared error"),
        ("new", "--require better", 0, "Passed: “new” is shown to be better than “old”"),
        ("new", "--require better --margin 0.2", 1, "not shown to be more than 0.2 better"),
        ("twin", "--require not-worse", 1, "it may be up to 0.0"),
        ("twin", "--require not-worse --margin 0.08", 0, "at most 0.08 worse"),
        ("margin", "--require not-worse --margin 9", 1, "An undefined metric cannot pass: root"),
        ("new", "--margin 0.1", 2, "needs a requirement"),
        ("new", "--require best", 2, 'no require "best"'),
        ("new", "--require better --margin nan", 2, "finite"),
        ("new", "--problem adult", 2, "either a file or --problem"),
        ("newer", "--require better", 2, 'no model "newer"'),
    ],
)
def test_the_exit_status_follows_the_requirement(run, candidate, flags, status, words):
    code, out, err = run(candidate, flags)
    assert code == status
    assert words in (err if status == 2 else out)
    assert not Path(os.environ["METRICSPACE_WORKSPACE"]).exists()


def test_a_stored_problem_gives_what_its_file_does(run, explorer):
    add_problem(explorer, LABELS, MODELS)
    flags = "--require better --format json"
    answers = [run("new", flags), run("new", flags, source=["--problem", "Churn"])]
    from_file, stored = (json.loads(out) for _, out, _ in answers)
    assert from_file["passed"] is stored["passed"] is True
    error, bound = stored["metrics"]["RMS"], stored["gate"]["metrics"]["RMS"]["least_gain"]
    assert -error["high"] < bound < -error["difference"]
    assert from_file["gate"]["metrics"]["RMS"]["least_gain"] == pytest.approx(bound, abs=1e-6)


def test_names_stay_text_in_markdown(run):
    from markdown_it import MarkdownIt

    _, out, _ = run(ODD, "--require better --format markdown")
    page = MarkdownIt().enable("table").render(out)
    assert "<code>a|b &lt;i&gt;@team&lt;/i&gt; `x` [l](u)</code>" in page
    assert page.count("<tr>") == 3
    assert "<a " not in page and "<i>" not in page
