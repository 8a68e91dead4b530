from metricspace.analyses.scope import Selection
from metricspace.explorer.explorer import Explorer
from tests.made_up import add_problem, noisy_models


class Shelf(dict):
    set = dict.__setitem__


def test_a_result_is_kept_until_its_own_problem_changes(explorer):
    explorer, runs = Explorer(explorer.catalog, Shelf()), []

    def count(scope):
        runs.append(scope.data.problem.models)
        return runs[-1]

    labels, models = noisy_models(100, a=1, b=1)
    add_problem(explorer, labels, {"a": models["a"]})
    assert explorer.run(count, Selection("Churn")) == 1
    add_problem(explorer, labels, models, name="Other")
    assert (explorer.run(count, Selection("churn")), runs) == (1, [1])
    add_problem(explorer, labels, models)
    assert explorer.run(count, Selection("churn")) == 2
