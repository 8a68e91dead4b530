"""The reference that `--help` prints below a command's options."""

import re

from metricspace.inputs.roles import names

_ROLES = {
    "Label": names.LABEL,
    "Score": names.SCORE,
    "Score or predicted class, by its values": names.PREDICTION,
    "Id": names.ID,
    "Subject, also with _id: the group if it repeats, or else the id": names.SUBJECT,
    "Row numbers": names.INDEX,
    "Split": names.SPLIT,
    "Fold": names.FOLD,
    "Group": names.GROUP,
    "Model, in a long table": names.MODEL,
    "Sample weights": names.SAMPLE_WEIGHT,
    "Sample weights or a feature (you are asked which)": names.WEIGHT,
}

PREDICTION_FILES = "\n\n".join(
    [
        "These column names are recognised, in any letter case and punctuation.",
        *(f"{role}: {', '.join(known.words)}." for role, known in _ROLES.items()),
        "So are a unique column named like PassengerId or filename (an id), and a first column "
        "without a name (row numbers).",
        "With three or more classes and no --positive, all are scored. A model is then one column "
        "per class, named after it with any prefix or suffix (p_cat, rf_cat); numbered columns or "
        "a vector in a cell, in the order of --classes or else of the sorted labels; or a column "
        "of predicted labels, perhaps beside their confidence. Log-probabilities, and columns "
        "with logit in their names, go through a softmax.",
        "Text files may have decimal commas, percent signs, a title above the header, no header, "
        "Orange's three header rows, empty rows, a Total row or an index column. Text that is not "
        "Unicode is read in the Windows code page for Western European, Cyrillic, Japanese, "
        "Chinese or Korean. A number that can be read two ways, such as 1,234 among whole numbers, "
        "is refused with its line. Beside two classes, None and - are missing labels. Rows with "
        "the label -100 are left out, and the probability of the true class (p_true) is no model.",
    ]
)

_SCORE_TABLES = """\
Letter case, punctuation and words such as metrics., mean_test_, user_attrs_ and _score do not
matter. Every metric's id is recognised, scikit-learn's names, and such others as ppv, sensitivity,
tnr, auroc, bce, nll, mse and rmse. A log loss is taken to be in nats.

Kept as new metrics: f1_macro and other averages, pr_auc, jaccard, gini, lift and neg_..., where
higher is better; any other ...loss or ...error, fpr and fnr, where lower is. A column called score,
value or result holds the metric that one such as metric or eval_metric names. Validation scores
are marked val, valid, dev, cv or oof, or eval beside test.

The model's name is in name, run_name, model, or a first column of distinct text; else its
parameters name it. Its learner is in learner, algorithm, estimator, method or model_type. Several
values of problem, dataset or task each make a problem. With fold, scores are means over the folds.
A calibration is none, platt or isotonic. Other text and numbers are parameters, but for times,
ranks, training scores, single splits, deviations, ids, states and tags, which a notice names.

A built-in metric with no value above 0 was negated, so its sign is flipped. Percentages become
fractions, and 0.85 ± 0.02 is 0.85. A blank or infinite score is undefined. So is an AUC or average
precision of exactly 0 unless the accuracy is 0 too, as PyCaret writes without probabilities, and a
loss of 0 beside an accuracy below 1.

A table with one column per model, or one row per model and metric or split, is reshaped to one row
per model. Rows with no score, training rows and summaries such as Mean or Total are left out and
counted. Pruned or failed runs that have a score are kept, with a warning.

On a problem with predictions, new parameters join a model's earlier ones, and its calibrated
versions follow it. If two rows of one name disagree, nothing is changed.
"""
SCORE_TABLES = re.sub(r"(?<=.)\n(?=.)", " ", _SCORE_TABLES)  # the terminal wraps it anew

PERF = """
Letter case and the order of the flags do not matter. Any two target values work, and the larger is
positive. Numbers are 32-bit floats, so predictions that agree to about seven digits tie. A
prediction at or above the threshold is positive. An undefined value prints as -nan.

  -r50            the ROC AUC up to the 50th negative
  -rkl            the rank of the last positive
  -top1, -top10   whether the top 1 or 10 hold a positive
  -ntop N         the precision of the top N
  -cal WINDOW     calibration error in 19 intervals (CA1), and in windows of rows (CA2)
  -easy           ACC, ROC and RMS
  -stats          the threshold measures at yours, at the one that predicts as many
                  positives as there are, and at the most accurate one
  -all            everything but NTOP, NRM and CST, at those three thresholds
  -loss           each measure as a loss, so that 0 is best

Exit status: 1 for a bad flag, 2 for input that cannot be read, 255 for a third target value.

Values that differ from those of PERF 5.12:

  CA2             tied rows share their labels; PERF depends on their order
  max_acc_thresh  never cuts inside a tie, and lies above the top prediction where predicting
                  nothing positive is best; PERF gives 0 there
  freq_thresh     with one class, lies just beyond the predictions
  -plot acc|cost  each point is its threshold's value, and the ends lie half a gap beyond the data
  R50             is scaled by N/50, not by its whole part; below 50 negatives it equals ROC
  CXE             is right for any two targets, as are NRM, RMS, CA1 and CA2 after it, and takes
                  every probability to be at least 2^-52
  SLQ             counts a last, partial bin, and refuses a width under 0.001
  APR             is the expected value in ties of 50,000 rows or more too

Unlike PERF, it reads commas between numbers, keeps a last row that lacks its newline, and names the
cause for empty input, text, nan, a decimal comma, an incomplete row, files of unequal length and a
flag without its argument. The wording of warnings, of this usage and of confusion tables is ours.
"""
