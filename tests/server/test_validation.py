import pytest

import metricspace
from metricspace import Client, InputError
from metricspace.analyses.rules import Rule
from metricspace.analyses.validation.analysis import ValidateParams
from metricspace.errors import ForbiddenError
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import User
from metricspace.workspace.validation import validate_problems
from tests.cohorts import cohort, drifting
from tests.live_server import serving
from tests.made_up import add_problem

ROWS = drifting(4000)


@pytest.fixture(scope="module")
def rule():
    return metricspace.evaluate(*cohort(4000, seed=0)).select(min_recall=0.8).rule


def test_the_client_gets_pythons_answer_from_arrays_a_file_and_a_problem(rule, tmp_path):
    expected = metricspace.validate(rule, ROWS["label"], ROWS["model"], periods=ROWS["date"])
    ROWS.to_csv(file := tmp_path / "new.csv", index=False)
    with serving(tmp_path / "served") as server:
        client = Client(server.url)
        client.add("new", file, slice="date")
        answers = [
            client.validate(rule, ROWS["model"], labels=ROWS["label"], periods=ROWS["date"]),
            client.validate(rule, file, period="date"),
            client.validate(rule, problems="new", period="date"),
        ]
        with pytest.raises(InputError, match="either"):
            client.validate(rule)
    for answer in answers:
        assert (answer["is_met"], answer["summary"]) == (False, expected.summary)
        assert [each["value"] for each in answer["table"]] == pytest.approx(
            expected.table["value"].tolist(), abs=1e-5
        )


def test_a_viewer_sees_no_period_of_a_few_rows(rule, explorer):
    rows = ROWS.iloc[::4].reset_index()
    columns = {"slice:date": rows["date"].where(rows.index > 0, "2024-01-01")}
    add_problem(explorer, rows["label"].to_numpy(), {"model": rows["model"].to_numpy()}, **columns)
    viewer = Explorer(explorer.catalog.acting_as(User("guest", view_only=True)))
    arguments = Rule.from_dict(rule), ["churn"]
    assert len(validate_problems(viewer, *arguments, "", ValidateParams()).table)
    assert len(validate_problems(explorer, *arguments, "date", ValidateParams()).table)
    with pytest.raises(ForbiddenError, match="20 rows or more"):
        validate_problems(viewer, *arguments, "date", ValidateParams())
