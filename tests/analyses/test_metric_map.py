from dataclasses import replace

import numpy as np
import pytest

from metricspace.analyses import metric_map
from metricspace.analyses.metric_map import (
    MetricMapParams,
    measure_distances,
    shuffled_control,
)
from tests.made_up import in_memory, noisy_models

SCOPE = in_memory(*noisy_models(400, **{f"m{step}": step / 5 for step in range(15)}))


def shuffled(seed):
    data, random = SCOPE.data, np.random.default_rng(seed)
    test = data.table.test.apply(lambda scores: random.permutation(scores.to_numpy()))
    return replace(SCOPE, stored=(replace(data, table=replace(data.table, test=test)),))


@pytest.mark.parametrize("scaling", ["normalized", "rank"])
def test_shuffled_scores_are_seldom_called_alike(scaling):
    found = (
        measure_distances(shuffled(seed).with_selection(scaling=scaling)) for seed in range(100)
    )
    assert sum(shuffled_control(each).closest_is_real for each in found) <= 10


def test_the_sentence_claims_only_what_shuffling_would_not_give():
    assert (
        "The most alike are"
        in metric_map.run(SCOPE.with_selection(scaling="rank"), MetricMapParams()).summary
    )
    assert (
        "No two metrics"
        in metric_map.run(shuffled(0).with_selection(scaling="rank"), MetricMapParams()).summary
    )
    three = in_memory(*noisy_models(400, a=0, b=1, c=2))
    assert (
        "No two metrics"
        in metric_map.run(three.with_selection(scaling="rank"), MetricMapParams()).summary
    )


def test_pairs_that_are_equally_close_are_called_tied():
    same_order = SCOPE.with_selection(scaling="rank", metrics=("RMS", "BRI", "AP", "APR"))
    assert ", tied with " in metric_map.run(same_order, MetricMapParams()).summary


def test_only_a_scaling_that_keeps_means_and_spreads_warns_of_them():
    assert (
        "means and spreads"
        in metric_map.run(SCOPE.with_selection(scaling="normalized"), MetricMapParams()).notices[0]
    )
    assert metric_map.run(SCOPE, MetricMapParams()).notices == []
