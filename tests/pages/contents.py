"""What each page must show on the bundled Telescope problem, with or without a browser."""

from components.shell import NAVIGATION

PATHS = [path for paths in NAVIGATION.values() for path in paths]
WITH_SELECTORS = [path for path in PATHS if path not in ("/findings", "/metrics", "/upload")]
REPORT = "/model/telescope.ens-sel-auc"

# By page, words that only a computed answer or view holds.
WORDS = {
    "/": ["The most alike are", "From accuracy to", "9 of the 11 claims hold"],
    "/correlations": ["Accuracy and F1 agree most (0.99)", "2,137 models"],
    "/models": ["highest mean score on the test set", "2,148 models on"],
    "/curves": ["models has 0.877", "BST-DT 128 steps entropy leaf 8"],
    "/learners": ["are not significantly different", "2,137 models"],
    "/select": ["Ship “", "with no model", "raw_threshold", "Predicted negative"],
    "/choose": ["For log loss, tune on", "scoring = ", "reduce 10 metrics to 4"],
    "/compare": ["” is significantly better than “", "DeLong", "14,020 test rows"],
    "/errors": [
        "is significantly worse for",
        "searched by ROC AUC on the validation set",
        "False positives",
    ],
    "/ensemble": ["these 63 models", "RF 192 trees gini features=4"],
    "/validate": ["Check a rule on new labelled rows", "Choose the new rows"],
    "/upload": ["Drop a file here", "14,020 rows"],
    "/findings": ["of the 17 claims hold in full", "Accuracy and F1 cluster loosely"],
    "/metrics": ["the ten of the 2004 study", "Cross-entropy (bits)"],
    REPORT: ["Ensemble selected for AUC", "ROC AUC 0.931, ", "14,020"],
}
WITHOUT_PANELS = ("/upload", "/metrics")
# An ensemble's predictions are not shipped.
UNAVAILABLE = {REPORT: ["model-report-versions"], "/validate": ["validate-overview"]}

# By problem of `add_every_kind_of_problem`, the pages that have something to draw.
DRAWN = {
    "lone": {"/models", "/curves", "/select", "/choose", "/errors"},
    "several": set(WITH_SELECTORS) - {"/validate"},
    "table": {"/", "/correlations", "/models", "/learners", "/choose", "/select"},
    "no-such-problem": set(),
}
