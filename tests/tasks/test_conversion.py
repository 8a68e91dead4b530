import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from metricspace.errors import InputError
from metricspace.tasks.conversion import Conversion

P = np.array([0.9, 0.2, 0.4, 0.7])
BOTH = np.column_stack([1 - P, P])
MAIL = {"classes": ("ham", "spam"), "positive": "spam"}
PAIR = {**MAIL, "column_classes": ("ham", "spam")}
CONFIDENT = Conversion("label_with_confidence", "percent", aliases=(("1", "spam"),), **MAIL)


@pytest.mark.parametrize(
    ("conversion", "output"),
    [
        (Conversion(), P),
        (Conversion(**MAIL), BOTH),
        (Conversion(scale="log_probability", **MAIL), np.log(P)),
        (Conversion(scale="probability", column_classes=("ham",), **MAIL), 1 - P),
        (Conversion(scale="percent", **PAIR), 100 * BOTH),
        (Conversion(scale="logit", **PAIR), np.log(BOTH) + 5),
        (Conversion(scale="logit", **PAIR), P),
        (Conversion(scale="probability", **PAIR), pd.DataFrame({"spam": P, "ham": 1 - P})),
        (CONFIDENT, list(zip([1, "Ham", "ham", "spam"], [90, 80, 60, 70], strict=True))),
    ],
)
def test_each_output_gives_the_positive_classs_probability(conversion, output):
    restored = Conversion.from_dict(json.loads(json.dumps(conversion.to_dict())))
    assert restored == conversion
    assert restored.apply(output) == pytest.approx(P)


def test_multiclass_scores_come_in_the_order_of_the_classes():
    conversion = Conversion(scale="logit", column_classes=("c", "a"), classes=("a", "b", "c"))
    assert conversion.apply([[2.0, 0.0]])[:, 0] == pytest.approx([expit(-2), 0, expit(2)])


def test_a_label_that_is_no_class_is_refused_or_with_the_truth_is_wrong():
    conversion, answers = Conversion("label", **MAIL), ["spam", "eh?", None, "ham"]
    with pytest.raises(InputError, match='position 1 is "eh'):
        conversion.apply(answers)
    assert conversion.apply(answers, [True, True, False, False]).tolist() == [1, 0, 1, 0]


def test_an_output_of_another_shape_is_refused():
    with pytest.raises(InputError, match=r"has 2 columns \(one logit for each"):
        Conversion(scale="logit", **PAIR).apply(np.log(P))
