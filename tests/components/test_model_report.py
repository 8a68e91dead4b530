from dataclasses import replace

from components.model_report.cards import parameters_of
from tests.made_up import add_problem, noisy_models


def test_weights_that_are_stored_by_id_are_listed_by_name(explorer):
    first, second = add_problem(explorer, *noisy_models(200, forest=1, net=2))
    data, weights = explorer.load("churn"), {first: 1 / 6, "churn.gone": 1 / 3, second: 1 / 2}
    ensemble = replace(data.model(first), origin="ensemble", params={"weights": weights})
    members = "net (50%), a deleted model (33.3%), forest (16.7%)"
    assert parameters_of(data, ensemble) == {"members": members}
