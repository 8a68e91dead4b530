import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from metricspace.cli.main import main
from tests.multiclass import CLASSES, class_probabilities, class_rows

ROWS = class_rows(200)
GOOD, POOR = (class_probabilities(ROWS, skill).T for skill in (2, 0.5))


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("out.npz", y=np.array(CLASSES)[ROWS.targets], good=GOOD[:, ::-1], poor=POOR[:, ::-1])
    pd.DataFrame({"kind": list("aaapp"), "class": CLASSES}).to_csv("tree.csv", index=False)

    def run(command):
        command = command.replace("FILE", f"out.npz --classes {','.join(CLASSES[::-1])}")
        with pytest.raises(SystemExit) as stopped:
            main(command.split())
        return stopped.value.code, "".join(capsys.readouterr())

    return run


def test_score_asks_for_the_order_and_then_scores_every_class(run):
    status, said = run("score out.npz")
    assert (status, "--classes" in said) == (2, True)
    answer = json.loads(run("score FILE --hierarchy tree.csv --format json")[1])
    expected = f1_score(ROWS.targets, GOOD.argmax(axis=1), average="macro")
    assert answer["models"]["good"]["FSC"] == pytest.approx(expected)
    assert list(answer["models"]["good"])[-3:] == ["HFS", "DST", "SEV"]


def test_add_then_settings_select_and_the_gate(run):
    assert "Added 2 models" in run("add FILE --problem zoo")[1]
    assert "2 levels" in run("settings zoo --hierarchy tree.csv")[1]
    rule = json.loads(run("select --problem zoo --metric HFS --format json")[1])["rule"]
    assert (rule["model"], sorted(rule["classes"])) == ("good", list(CLASSES))
    gate = "compare --problem zoo --metrics DST --require better --candidate {} --baseline {}"
    assert [run(gate.format(*pair))[0] for pair in (("good", "poor"), ("poor", "good"))] == [0, 1]
