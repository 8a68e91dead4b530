"""The column names that are recognised, in any letter case and with any punctuation."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(maxsize=32_768)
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

    def occur_in(self, header: str) -> bool:
        """Whether one of the header's words is among these."""
        return not self._bare.isdisjoint(words_of(header))


def words_of(header: str) -> list[str]:
    """ "XGBScore2" has the words "xgb", "score" and "2"."""
    spaced = re.sub(r"(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", header)
    return re.findall(r"\d+|[^\d_]+", normalize(spaced))


def pieces_of(header: str) -> list[str]:
    """Part a name into its words, as they are written, and what lies between them."""
    return re.findall(r"[^\W_]+|[\W_]+", header)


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

# The words below are hints inside longer names. Where values can confirm a hint, they must.
PROBABILITY_WORD = Names("prob probs proba probas probability probabilities logprob logprobs")
PREDICTION_WORD = Names(
    "pred preds predict predicted prediction predictions hat guess verdict scored"
)
LOGIT_WORD = Names("logit logits")
SCORE_WORD = Names(
    "score scores p pr pred preds prediction predictions logit logits conf confidence certainty "
    + " ".join(PROBABILITY_WORD.words)
)
# These label names cannot mean the predicted class, as "label" and "class" can.
TRUTH_WORD = Names("true truth actual gold gt obs observed test")
# What tells one run of a model from another.
RUN_WORD = Names("seed config checkpoint ckpt wflow workflow")
_LEARNER_WORD = Names(
    "rf xgb xgboost lgb lgbm lightgbm catboost gbm gbt gbdt hgb adaboost logreg glm glmnet svm svc "
    "knn mlp cnn lstm bert resnet lda qda gnb iforest dtree classifier clf"
)
# Features have these words too, as in "tree_cover" and "net_income".
_LEARNER_PHRASE = Names(
    "tree trees forest net network bayes logistic ridge lasso boost boosting ensemble baseline "
    "model lr nb dt nn"
)
_QUALIFIER = Names(
    "random decision naive neural regression gradient extra linear deep new old my best tuned"
)
_ID_WORD = Names("id uuid guid key file filename path image")


def is_recognised(header: str) -> bool:
    return any(header in names for names in RECOGNISED)


def is_weight(header: str) -> bool:
    """ "rf_class_weight" is a forest's column, not a weight."""
    is_suffixed = normalize(header).endswith(("_weight", "_weights"))
    return header in WEIGHT or (is_suffixed and not mentions_learner(header))


def has_score_word(header: str) -> bool:
    words = [word for word in words_of(header) if not word.isdigit()]
    is_at_an_end = any(word in SCORE_WORD for word in words[:1] + words[-1:])
    # A lone "p" before a number, as in "p53", says too little.
    return is_at_an_end and not re.fullmatch(r"pr?\d+", normalize(header))


def says_log(header: str) -> bool:
    pattern = r"(^|_)log_?(p|probs?|probas?|probabilit\w+|softmax)(_|\d|$)"
    return re.search(pattern, normalize(header)) is not None


def says_predicted(header: str) -> bool:
    return header in PREDICTION or PREDICTION_WORD.occur_in(header)


def is_learner(header: str) -> bool:
    """Whether the whole name is a learner's, as "random_forest" and "xgb_prob" are."""
    words = [
        word
        for word in words_of(header)
        if not (word in SCORE_WORD or word in _QUALIFIER or word.isdigit() or len(word) == 1)
    ]
    return bool(words) and all(word in _LEARNER_WORD or word in _LEARNER_PHRASE for word in words)


def mentions_learner(header: str) -> bool:
    return _LEARNER_WORD.occur_in(header) or is_learner(header)


def is_numbered_feature(header: str) -> bool:
    pattern = r"(f|v|x|pc|var|col|dim|emb|feat|feature|attr|embedding)_?\d+"
    return re.fullmatch(pattern, normalize(header)) is not None


def hints_at_id(header: str) -> bool:
    return any(word in _ID_WORD for word in words_of(header)[-1:])


def stem(header: str) -> frozenset[str]:
    """The words that say whose column it is: "rf" for both "rf_prob" and "pred_class_rf"."""
    return frozenset(
        word
        for word in words_of(header)
        if not (word in SCORE_WORD or word in PREDICTION_WORD or word in LABEL)
    )
