import io
import json

import pandas as pd
import pytest

from metricspace.cli.main import main

FILE = "id,label,p,text\n007,0,0.9,=1+1\n008,1,0.4,é\x1b[2J\n009,0,0.2,c\n010,1,0.8,d\n"


@pytest.fixture
def run(tmp_path, capsys):
    (tmp_path / "p.csv").write_text(FILE, encoding="utf-8")

    def command(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main(["rows", str(tmp_path / "p.csv"), "--slice", "text", *arguments])
        assert stop.value.code == status
        return capsys.readouterr().out

    return command


def test_each_format_has_the_worst_errors_and_keeps_text_as_text(run):
    table = pd.read_csv(io.StringIO(run("--format", "csv")), dtype=str)
    assert table[["id", "threshold"]].to_numpy().tolist() == [["007", "0.5"], ["008", "0.5"]]
    assert table["text"][0] == "'=1+1"
    answer = json.loads(run("--format", "json", "--top", "1"))
    assert (answer["total"], [row["text"] for row in answer["rows"]]) == (2, ["=1+1"])
    assert "1 false negative and 1 false positive" in run() and "\x1b" not in run()


def test_a_slice_is_named_by_its_column_and_value(run):
    assert json.loads(run("--format", "json", "--where", "text==1+1"))["total"] == 1
    run("--where", "text", status=2)
