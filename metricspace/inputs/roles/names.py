"""The column names that are recognised, in any letter case and with any punctuation."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(maxsize=32_768)
def normalize(header: str) -> str:
    """Simplify a header's spelling: "Y-True", "yTrue" and " y.true " all become "y_true"."""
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


@lru_cache(maxsize=32_768)
def words_of(header: str) -> tuple[str, ...]:
    """Split a header into words: "XGBScore2" has "xgb", "score" and "2"."""
    spaced = re.sub(r"(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", header)
    return tuple(re.findall(r"\d+|[^\d_]+", normalize(spaced)))


LABEL = Names(
    "label labels y y_true y_test y_val true truth ground_truth gt gold true_label true_labels "
    "true_class target targets actual actuals actual_class actual_label obs observed class outcome"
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
# The id if it is unique and there is no other, and the group if it repeats. Also with "_id".
SUBJECT = Names(
    "patient subject participant person individual customer client user member student speaker "
    "author donor household account session encounter admission stay recording mrn pid subj"
)
INDEX = Names("index idx row row_index row_number row_names inst instance unnamed_0 level_0")
SPLIT = Names("split set subset partition")
FOLD = Names("fold folds cv_fold k_fold fold_id resample")
GROUP = Names("group groups group_id cluster_id")
MODEL = Names("model model_name model_id classifier estimator algorithm learner method")
SAMPLE_WEIGHT = Names(
    "sample_weight sample_weights sample_wt sampling_weight sampling_weights survey_weight "
    "case_weight case_weights row_weight instance_weight example_weight obs_weight design_weight "
    "importance_weight population_weight pop_weight samp_weight ipw ipw_weight iptw pweight"
)
# Sample weights, or a feature such as a patient's weight.
WEIGHT = Names("weight weights w wt wts wgt wgts wght weighting")

RECOGNISED = (
    *(LABEL, SCORE, PREDICTION, ID, SUBJECT, INDEX),
    *(SPLIT, FOLD, GROUP, MODEL, SAMPLE_WEIGHT, WEIGHT),
)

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
CONFIDENCE_WORD = Names("conf confidence certainty")
LABEL_WORD = Names("label labels target class y")
# These cannot mean the predicted class, as "label" and "class" can.
TRUTH_WORD = Names("true truth groundtruth actual actuals gold gt obs observed real expected")
# Their unparsable answers are often coded as -1.
LANGUAGE_MODEL_WORD = Names("llm gpt llama claude gemini mistral qwen prompt answer")
# How a class is written, as in "pred_name".
FORM_WORDS = frozenset(("name", "idx", "id", "index", "code", "text", "str"))
# Whether a prediction was right.
CORRECTNESS = Names(
    "correct is_correct was_correct correctness correct_prediction prediction_correct right wrong "
    "incorrect misclassified error is_error match exact_match em acc acc_norm accuracy hit passed"
)
# What tells one run of a model from another.
RUN_WORD = Names("seed config checkpoint ckpt wflow workflow")
_LEARNER_WORD = Names(
    "rf xgb xgboost lgb lgbm lightgbm catboost gbm gbt gbdt hgb adaboost logreg glm glmnet svm svc "
    "knn mlp cnn lstm bert resnet lda qda gnb iforest dtree classifier clf rnn gru vit vgg roberta "
    "ann stmp bst "
    "distilbert densenet efficientnet mobilenet tabnet randomforest extratrees ai llm gpt llama"
)
# Features have these words too, as in "tree_cover" and "net_income".
_LEARNER_PHRASE = Names(
    "tree trees forest net network bayes logistic ridge lasso boost boosting ensemble baseline "
    "model lr nb dt nn"
)
_QUALIFIER = Names(
    "random decision naive neural regression gradient extra linear deep new old my best tuned"
)
# A hyperparameter with its value, as in "forest_depth3" and "boosting lr=0.1".
_SETTING = re.compile(
    r"(?i)(?<![a-z])((max|min|num|n)[\W_]?)?"
    r"(depth|leaves|leaf|trees|estimators|iter|epochs|layers|units|lr|alpha|gamma|seed)[\W_]?\d"
)
_ID_WORD = Names("id uuid guid key file filename path image")
OUTPUT_WORD = Names("raw output outputs out decision function softmax distribution column")
# The "log" of "log_prob", and not that of "log_reg".
_LOG_PREFIX = re.compile(r"(?i)(?<![a-z])log[\W_]*(?=(p|prob\w*|softmax)(?![a-z]))")


def is_recognised(header: str) -> bool:
    return any(header in names for names in RECOGNISED) or is_subject(header)


def is_subject(header: str) -> bool:
    """Whether it names someone or something that may have several rows, as "PatientID" does."""
    return (
        re.sub(r"_?(id|uid|uuid|key|code|no|nr|nbr|num|number)$", "", normalize(header)) in SUBJECT
    )


def hints_at_subject(header: str) -> bool:
    """Whether a longer name ends as a subject's does: "study_participant" or "case_number"."""
    *start, last = words_of(header) or ("",)
    is_numbered = last in ("name", "number", "no") and bool(start)
    return last in SUBJECT or (is_numbered and (start[-1] in SUBJECT or start[-1] == "case"))


def says_truth(header: str) -> bool:
    is_held_out = normalize(header) in ("y_test", "y_val")
    return is_held_out or (TRUTH_WORD.occur_in(header) and not says_output(header))


def says_output(header: str) -> bool:
    """Whether the name marks the column as a model's output, and so not as the truth."""
    is_worded = says_predicted(header) or PROBABILITY_WORD.occur_in(header)
    return header in SCORE or is_worded or mentions_learner(header)


def is_weight(header: str) -> bool:
    """Whether the name is a weight's. "rf_class_weight" is a forest's column instead."""
    is_suffixed = normalize(header).endswith(("_weight", "_weights"))
    is_listed = header in WEIGHT or header in SAMPLE_WEIGHT
    return is_listed or (is_suffixed and not mentions_learner(header))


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
    is_worded = all(word in _LEARNER_WORD or word in _LEARNER_PHRASE for word in words)
    return bool(words) and (is_worded or "".join(words) in _LEARNER_WORD)  # as in "XGBoost"


def mentions_learner(header: str) -> bool:
    """Whether the name has a learner's in it, as "Tree (depth 3)" and "forest_depth3" have."""
    is_described = is_learner(re.split("[,(]", _SETTING.split(header)[0])[0])
    is_abbreviated = re.search(r"\b(DT|NB|LR|NN)\b", header) is not None
    return _LEARNER_WORD.occur_in(header) or is_learner(header) or is_described or is_abbreviated


def is_numbered_feature(header: str) -> bool:
    pattern = r"(f|v|x|pc|var|col|dim|emb|feat|feature|attr|embedding)_?\d+"
    return re.fullmatch(pattern, normalize(header)) is not None


def hints_at_id(header: str) -> bool:
    return any(word in _ID_WORD for word in words_of(header)[-1:])


def owner(header: str) -> str:
    """The part of a name that says whose column it is: "rf" of "rf_prob" and "pred_class_rf"."""
    if bracketed := re.fullmatch(r"(.+)\[[^\[\]]*\]", header):
        return bracketed[1] if owner(bracketed[1]) else ""
    pieces = re.findall(r"[^\W_]+|[\W_]+", _LOG_PREFIX.sub("", header))
    own = [n for n, piece in enumerate(pieces) if piece[0].isalnum() and not _is_generic(piece)]
    if own and re.search(r"(?i)decision[\W_]+tree$", "".join(pieces[: own[0] + 1])):
        own[0:0] = [own[0] - 2]  # this "decision" is not that of "decision_function"
    kept = "".join(pieces[own[0] : own[-1] + 1]) if own else ""
    return kept + ")" * (kept.count("(") - kept.count(")"))


def owner_words(header: str) -> frozenset[str]:
    """The words of `owner`, by which "RiskScore" and "risk_pred" are one model's columns."""
    return frozenset(word for word in words_of(owner(header)) if not _is_generic(word))


def _is_generic(piece: str) -> bool:
    return all(
        word in SCORE_WORD or word in PREDICTION_WORD or word in OUTPUT_WORD or word in LABEL_WORD
        for word in words_of(piece)
    )
