"""scikit-learn's scorer and function names for the standard metrics."""

import re
from math import log

AVERAGED = re.compile(
    r"(?P<rate>f1|precision|recall|jaccard)(_score|_(?P<average>macro|micro|weighted))?"
)
TOP_K = re.compile(r"top_(k|(?P<k>[1-9]\d{0,5}))_accuracy(_score)?")

# By name: the standard id, and the factor that turns our value into scikit-learn's.
Names = dict[str, tuple[str, float]]

SKLEARN_NAMES: Names = {
    "accuracy": ("ACC", 1),
    "accuracy_score": ("ACC", 1),
    "average_precision": ("AP", 1),
    "average_precision_score": ("AP", 1),
    "balanced_accuracy": ("BAC", 1),
    "balanced_accuracy_score": ("BAC", 1),
    "brier_score_loss": ("BRI", 1),
    "cohen_kappa_score": ("KAP", 1),
    "f1": ("FSC", 1),
    "f1_score": ("FSC", 1),
    "log_loss": ("MXE", log(2)),
    "matthews_corrcoef": ("MCC", 1),
    "mean_absolute_error": ("MAE", 1),
    "mean_squared_error": ("BRI", 1),
    "neg_brier_score": ("BRI", -1),
    "neg_log_loss": ("MXE", -log(2)),
    "precision": ("PRE", 1),
    "precision_score": ("PRE", 1),
    "recall": ("REC", 1),
    "recall_score": ("REC", 1),
    "roc_auc": ("AUC", 1),
    "roc_auc_score": ("AUC", 1),
    "root_mean_squared_error": ("RMS", 1),
}

# If multiclass, a name without an average stands for the macro average.
MULTICLASS_NAMES: Names = {
    **{name: each for name, each in SKLEARN_NAMES.items() if not name.endswith("_error")},
    "f1_macro": ("FSC", 1),
    "f1_micro": ("ACC", 1),
    "f1_weighted": ("FSW", 1),
    "precision_macro": ("PRE", 1),
    "recall": ("BAC", 1),
    "recall_macro": ("BAC", 1),
    "recall_score": ("BAC", 1),
    "roc_auc_ovo": ("AUO", 1),
    "roc_auc_ovr": ("AUC", 1),
}
