"""The column names that are recognised, in any letter case and with any punctuation."""

import re
import unicodedata


def normalize(header: str) -> str:
    """ "Y-True", "yTrue" and " y.true " all become "y_true"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", header))
    return re.sub(r"[\W_]+", "_", spaced.casefold()).strip("_")


class Names:
    """A set of names. `header in names` ignores letter case, spaces and punctuation."""

    def __init__(self, words: str) -> None:
        self.words = tuple(words.split())
        self._bare = frozenset(word.replace("_", "") for word in self.words)

    def __contains__(self, header: str) -> bool:
        return normalize(header).replace("_", "") in self._bare


LABEL = Names(
    "label labels y y_true y_test true truth ground_truth gt gold true_label true_class target "
    "actual actual_class actual_label obs observed class outcome"
)
SCORE = Names(
    "score scores p prob probs proba probability probabilities y_score y_scores y_prob y_proba "
    "y_pred_prob y_pred_proba pred_prob pred_proba pred_score predict_proba predicted_prob "
    "predicted_probability prediction_score p_hat risk predicted_risk confidence decision "
    "decision_function decision_value margin logit log_odds"
)
# Either a score or a predicted class: the values tell which.
PREDICTION = Names(
    "pred preds predict predicted prediction predictions y_pred y_hat pred_class pred_label "
    "predicted_class predicted_label prediction_label"
)
# A word that marks a longer name as a score, such as "prob_forest" or "forest_score".
SCORE_WORD = Names("score p pr prob proba probability pred prediction")
ID = Names("id ids row_id case_id sample_id record_id example_id instance_id uid uuid")
# The id when there is no other, though one of these may well have several rows.
SUBJECT = Names("patient patient_id subject subject_id customer_id user_id person_id")
INDEX = Names("index idx row row_index row_number row_names inst instance unnamed_0 level_0")
SPLIT = Names("split set subset partition")
FOLD = Names("fold folds cv_fold k_fold fold_id resample")
GROUP = Names("group groups group_id cluster_id")
MODEL = Names("model model_name model_id classifier estimator algorithm learner method")
WEIGHT = Names("weight weights w wt wgt sample_weight")

RECOGNISED = (LABEL, SCORE, PREDICTION, ID, SUBJECT, INDEX, SPLIT, FOLD, GROUP, MODEL, WEIGHT)


def is_recognised(header: str) -> bool:
    return any(header in names for names in RECOGNISED)


def is_weight(header: str) -> bool:
    return header in WEIGHT or normalize(header).endswith(("_weight", "_weights"))
