"""What other tools call metrics, and what they call the columns that are not metrics."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

from metricspace.inputs.roles.names import Names, normalize
from metricspace.metrics.sklearn_names import SKLEARN_NAMES
from metricspace.metrics.standard import STANDARD

LOG_LOSS = "log_loss"  # MXE in nats
BITS_PER_NAT = 1 / math.log(2)

# Beyond the ids and scikit-learn's names.
_SYNONYMS = {
    "ACC": Names(
        "binary_accuracy categorical_accuracy sparse_categorical_accuracy multiclass_accuracy "
        "top1 top1_acc top1_accuracy acc1 acc_top1 accuracy_top1"
    ),
    "FSC": Names("f f_measure f_meas f1_measure f1_binary binary_f1 binary_f1_score"),
    "AUC": Names("roc auc_roc auroc roc_area area_under_roc binary_auroc c_statistic"),
    "BEP": Names("prb break_even r_precision"),
    "RMS": Names("rmse"),
    "MXE": Names("cxe"),
    LOG_LOSS: Names(
        "binary_log_loss cross_entropy binary_cross_entropy bce nll mn_log_loss "
        "negative_log_likelihood"
    ),
    "MCC": Names("matthews matthews_correlation"),
    "BAC": Names("balanced_acc bal_accuracy bal_acc"),
    "KAP": Names("kappa cohen_kappa cohens_kappa"),
    "PRE": Names("prec ppv"),
    "REC": Names("sensitivity sens tpr"),
    "SPC": Names("specificity spec tnr"),
    "AP": Names("avg_precision"),
    "KS": Names("ks_statistic kolmogorov_smirnov"),
    "BRI": Names("brier brier_class brier_loss mse"),
    "ECE": Names("expected_calibration_error"),
}
_ROLES = {
    **{name.replace("_", ""): role for role, names in _SYNONYMS.items() for name in names.words},
    **{
        name.replace("_", ""): LOG_LOSS if source == "MXE" else source
        for name, (source, factor) in SKLEARN_NAMES.items()
        if factor > 0
    },
}
# Metrics that are not ours, or not exactly, but whose direction is beyond doubt.
_HIGHER = re.compile(
    r"(f1|precision|recall|jaccard|roc_auc)_(macro|micro|weighted|samples|ov[ro](_weighted)?)"
    r"|(macro|micro|weighted)_(f1|precision|recall)|f2|f_?beta|jaccard|gini|npv|g_?mean|r2"
    r"|pr_?auc|auc_?pr|auprc|precision_recall_auc|youden(_j)?|lift|d2_.+"
    r"|top_?\d+(_acc|_accuracy)?|(acc|accuracy)_(top_?)?\d+|acc5|(sparse_)?top_k_.*accuracy"
)
_LOWER = re.compile(r"(.+_)?(loss|err|error|error_rate)|fpr|fnr|fdr")
_REGRESSION = re.compile(
    r"(^|_)(r_?2|r_?sq|r_?squared|explained_variance|[sw]?mape|r?msle|absolute_percentage)(_|$)"
)

# The words that still name a metric inside a longer name, as in "clip_accuracy".
_TELLING = Names(
    "acc accuracy top1 auc auroc auprc f1 precision recall sensitivity specificity mcc kappa "
    "brier logloss mse rmse mae"
)
# With one of these it is a variant of the metric, and with one of the next it is no score at all.
_VARIANT = Names(
    "macro micro weighted class classes per top at k min max worst median partial normalized "
    "adjusted neg negative minority majority"
)
_DERIVED = Names(
    "delta diff difference gap drop gain change improvement increase decrease ratio baseline base "
    "target threshold lower upper low high lo hi p pvalue vs count weight range"
)

_NOT_METRICS = {
    "a time or a size": Names(
        "time times timestamp duration sec secs seconds ms runtime latency elapsed date datetime "
        "memory bytes"
    ),
    "a rank": Names("rank ranking order"),
    "a deviation or an interval's end": Names("std sd stdev stddev se sem stderr var ci"),
}
_ONE_SPLIT = re.compile(r"(^|_)(split|fold)_?\d+(_|$)")
# "eval" rows are the test rows, unless the table has those too.
_SPLITS = {
    "test": Names("test testing holdout"),
    "eval": Names("eval"),
    "validation": Names("val valid validation dev cv oof"),
    "training": Names("train training"),
}
_FILLER = Names("metrics metric mean avg final best percent pct")
# What tools wrap around a metric's name: "user_attrs_auc", "f1_score_X_test".
_WRAPPING = re.compile(r"^(?:(?:user_attrs|values?|summary|epoch)_)?(.+?)(?:_x|_epoch)?$")
# Words that say "a score", and not which.
_ANY_SCORE = re.compile(r"score|values?(_\d+)?|result|objective|estimate|mean|metric")

_PARAMETER_PREFIX = Names("param params parameter parameters config hparams hp")
_PARAMETERS = Names(
    "c k gamma alpha lambda degree lr learning_rate eta depth max_depth n_estimators n_neighbors "
    "num_leaves max_features min_samples_leaf min_samples_split subsample epoch epochs max_iter "
    "batch_size dropout momentum weight_decay seed random_state threshold fold iter n_resources "
    "stack_level step iteration"
)
STEP = Names("epoch step global_step iteration")
STATE = Names("state status")
_BOOKKEEPING = Names(
    "number trial iterations_since_restore artifact_uri source_type source_name "
    "user created sweep notes tags pid hostname node_ip done logdir eval_metric can_infer"
)
_BOOKKEEPING_MARK = re.compile(r"^(tags|system_attrs|mlflow|wandb)_|(^|_)(id|uuid)$")

# For each role that one column fills, its names from the most to the least telling.
DESCRIBING = {
    "name": Names(
        "name model_name run_name tags_mlflow_run_name mlflow_run_name display_name model "
        "model_id run run_id id framework"
    ),
    "learner": Names(
        "learner algorithm algo estimator classifier method family model_type estimator_name "
        "tags_estimator_name"
    ),
    "problem": Names("problem dataset data_set dataset_name task"),
    "calibration": Names("calibration"),
    "fold": Names("fold cv_fold fold_id resample"),
}


@dataclass(frozen=True)
class MetricName:
    """A header taken apart: "mean_test_neg_log_loss" has the stem "log_loss", and is negated."""

    stem: str
    split: str  # "test", "eval", "validation", "training", or "" if the header does not say
    negated: bool

    @property
    def is_any_score(self) -> bool:
        """Whether the name says that this is a score, but not on which metric."""
        return _ANY_SCORE.fullmatch(self.stem) is not None

    @property
    def role(self) -> str:
        """A standard metric's id, LOG_LOSS, "higher", "lower", or "" if the name is not known."""
        for stem in (self.stem, self.stem.removesuffix("_score")):
            if stem.upper() in STANDARD:
                return stem.upper()
            if role := _ROLES.get(stem.replace("_", "")):
                return role
            if _HIGHER.fullmatch(stem):
                return "higher"
        if self.negated:
            return "higher"  # scikit-learn negates a loss in order that higher is better
        return "lower" if _LOWER.fullmatch(self.stem) else ""

    @property
    def is_regression(self) -> bool:
        """Whether only a regression is scored on this metric."""
        return _REGRESSION.search(self.stem) is not None

    @property
    def inner_role(self) -> str:
        """The role of a metric that is named among other words: ACC for "clip_accuracy"."""
        words = self.stem.split("_")
        if any(word in _DERIVED for word in words):
            return ""
        spans = [
            words[start : start + size]
            for size in (3, 2, 1)
            for start in range(len(words) - size + 1)
        ]
        named = (span for span in spans if any(word in _TELLING for word in span))
        return next(filter(None, (MetricName("_".join(x), "", False).role for x in named)), "")

    @property
    def is_prefixed(self) -> bool:
        """Whether the other words come first and leave the metric as it is, unlike "f1_spam"."""
        words = self.stem.removesuffix("_score").split("_")
        is_variant = any(word in _VARIANT or word.isdigit() for word in words)
        return words[-1] in _TELLING and not is_variant


@lru_cache(maxsize=4096)
def parse_metric_name(header: str) -> MetricName:
    """Take a header apart. The stem of a name that is not known keeps any tool's wrapping."""
    core, split = [], ""
    for word in normalize(header).split("_"):
        named = [each for each, words in _SPLITS.items() if word in words]
        if not named:
            core.append(word)
        elif word != "cv" or not split:
            split = named[0]  # the last counts: in "train/test_accuracy" the first is a folder
    if split == "validation" and len(core) == 2 and core[0] == "auc" and core[1].isdigit():
        core.pop()  # Keras numbers the metrics of a process's later models
    unwrapped = _without_filler(_WRAPPING.sub(r"\1", "_".join(core)).split("_"), split)
    return unwrapped if unwrapped.role else _without_filler(core, split)


def _without_filler(core: list[str], split: str) -> MetricName:
    # "mean" is filler in "mean_test_f1", but part of the name in "mean_squared_error".
    while len(core) > 1 and core[0] in _FILLER and not _is_synonym("_".join(core)):
        core.pop(0)
    while len(core) > 1 and core[-1] in _FILLER and not _HIGHER.fullmatch("_".join(core)):
        core.pop()
    negated = core[:1] == ["neg"] and len(core) > 1
    return MetricName("_".join(core[negated:]), split, negated)


def why_not_a_metric(header: str) -> str:
    """Say what the column holds instead, or return "" if it may be a metric."""
    name = normalize(header)
    if _ONE_SPLIT.search(name):
        return "one split's score"
    if "std_err" in name or (name.endswith("sd") and parse_metric_name(name[:-2]).role):
        return "a deviation or an interval's end"
    if parse_metric_name(header).split == "training":
        return "a training score"
    words = name.split("_")
    return next(
        (what for what, names in _NOT_METRICS.items() if any(w in names for w in words)), ""
    )


def is_metric(header: str) -> bool:
    """Whether the header names a known metric's scores, on rows that were not trained on."""
    if is_parameter(header) or why_not_a_metric(header):
        return False
    return bool(parse_metric_name(header).role)


def is_any_score(header: str) -> bool:
    """Whether the header stands for scores without naming their metric, as "value" does."""
    if is_parameter(header) or why_not_a_metric(header):
        return False
    return parse_metric_name(header).is_any_score


def is_parameter(header: str) -> bool:
    return parameter_name(header) != header or header in _PARAMETERS or header in _PARAMETER_PREFIX


def parameter_name(header: str) -> str:
    """Remove a parameter's prefix: "param_C" and "params.C" become "C"."""
    for separator in "./_":
        prefix, _, name = header.partition(separator)
        if name and prefix in _PARAMETER_PREFIX:
            return name
    return header


def is_bookkeeping(header: str) -> bool:
    """Whether the column is an id, or a record that a tool keeps of each run."""
    if header in STATE or header in _BOOKKEEPING or header in DESCRIBING["name"]:
        return True
    return _BOOKKEEPING_MARK.search(normalize(header)) is not None


def _is_synonym(stem: str) -> bool:
    return stem.replace("_", "") in _ROLES
