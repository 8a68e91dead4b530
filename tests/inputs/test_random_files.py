"""Whatever the layout, the scores are right, or a question or a warning names the doubt.

For counts over more files: python -m tests.inputs.test_random_files 3000
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import roc_auc_score

from metricspace.errors import InputError
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.predictions import load_with_labels, read_predictions
from metricspace.inputs.questions import Question
from metricspace.metrics.plausibility import score_notices
from metricspace.metrics.ranking import Rules
from metricspace.metrics.rows import Rows
from metricspace.wording import Caution
from tests.inputs.random_files import write_random_file


def read_answering(written):
    """The file as read once its writer has answered each question, and the options asked for."""
    told = {}
    while True:
        try:
            options = ReadingOptions(**told)
            return read_predictions(*load_with_labels(options=options, **written.arguments)), told
        except Question as asked:
            if asked.option in told or asked.option not in written.answers:
                raise
            told[asked.option] = written.answers[asked.option]


def outcome(folder, seed):
    written = write_random_file(folder, seed)
    try:
        file, told = read_answering(written)
    except InputError:
        return "refused"
    labels = file.rows["label"].to_numpy() == 1
    if (len(labels), labels.sum()) != (len(written.labels), written.labels.sum()):
        return "misread"
    same = np.array(
        [
            [
                np.allclose(by_class(labels, read), by_class(written.labels, right), atol=1e-5)
                for right in written.scores
            ]
            for read in file.scores
        ]
    )
    extra = [name for name, row in zip(file.names, same, strict=True) if not row.any()]
    left_out = [c for c in written.answers["score"] if c not in used_columns(file)]
    if extra or not same.any(axis=0).all():
        # No value tells a useless model from a feature, or a model of 0 and 1 from a flag.
        doubts = " ".join(warnings(file, labels))
        is_told = all(f'"{name}"' in doubts for name in [*extra, *left_out])
        is_rest_right = same.any(axis=0).sum() + len(left_out) == len(written.scores)
        return "warned" if same.any() and is_rest_right and is_told else "misread"
    if set(told) == {"positive"}:
        return "asked for the positive class"
    return "asked about columns" if told else "right at once"


def by_class(labels, scores):
    return np.concatenate([np.sort(scores[labels]), np.sort(scores[~labels])])


def used_columns(file):
    return file.reading.output_columns


def warnings(file, labels):
    aucs = [roc_auc_score(labels, scores) for scores in file.scores]
    notices = [
        *file.notices,
        *score_notices(Rows(labels), file.scores, file.names, aucs, Rules(), "1"),
    ]
    return [each.partition("not used.")[2] or each for each in notices if isinstance(each, Caution)]


def test_no_file_is_misread(tmp_path):
    outcomes = {seed: outcome(tmp_path, seed) for seed in range(150)}
    assert {seed: each for seed, each in outcomes.items() if each in ("misread", "refused")} == {}
    # Doubting every file would pass the line above.
    counts = Counter(outcomes.values())
    assert counts["asked about columns"] < len(outcomes) / 3
    assert counts["warned"] < len(outcomes) / 30


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        print(Counter(outcome(Path(scratch), seed) for seed in range(int(sys.argv[1]))))
