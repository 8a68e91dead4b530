from metricspace.analyses.scope import Selection
from metricspace.explorer.explorer import Explorer
from metricspace.server.cache import Cache
from metricspace.server.settings import Settings
from tests.made_up import add_problem, noisy_models


def test_a_result_is_kept_until_its_own_problem_changes(explorer):
    explorer, runs = Explorer(explorer.catalog, Cache(Settings())), []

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


def test_an_edit_leaves_no_dead_entry_behind(explorer):
    explorer = Explorer(explorer.catalog, Cache(Settings()))
    (model,) = add_problem(explorer, *noisy_models(100, a=1))

    def names(scope):
        return scope.data.table.models["name"].tolist()

    for name in "bcd":
        explorer.catalog.update_model(model, name=name)
        assert explorer.remember("panel", lambda: explorer.run(names, Selection("churn"))) == [name]
    assert len(list((explorer.catalog.workspace / "cache").iterdir())) == 2
