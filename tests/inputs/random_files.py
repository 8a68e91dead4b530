"""Known predictions, written in a random combination of layouts, names and extra columns."""

import random
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit, logit

TRUTHS = ("label", "y_true", "target", "Class", "actual", "Churned", "is_fraud", "sentiment")
CLASSES = (
    *((0, 1), (0, 1), (0.0, 1.0), (False, True), (-1, 1), ("no", "yes"), (1, 2)),
    *(("ham", "spam"), ("NEGATIVE", "POSITIVE"), ("W", "P"), ("safe", "risky")),
)
ONE_MODEL = ("score", "y_prob", "Score", "proba", "xgb", "AnomalyScore", "mine", "rf_prob")
MODELS = ("logreg", "rf_prob", "xgb", "rf_class_weight", "ours", "v2_score", "baseline", "alpha")
PREDICTED = ("prediction", "y_pred", "Label", "guess", "predicted_class", "answer")
CONFIDENCES = ("score", "confidence", "prediction_score", "conf", "certainty")
BY_CLASS = ("P({})", "prob_{}", ".pred_{}", "{}", "Forest ({})", "P (status={})", "{}_prob")
KEYS = ("id", "PassengerId", "rowIndex", ".row", "image", "ticket")
RUNS = {
    "model": ("forest", "net", "svm"),
    "seed": (0, 1, 2),
    ".config": ("Model1", "Model2", "Model3"),
    "mtry": (2, 5, 8),
    "C": (0.01, 0.1, 0.5),
}


@dataclass
class Written:
    """A file, the right reading of it, and what its writer would answer if asked."""

    labels: np.ndarray
    scores: list = field(default_factory=list)  # of the positive class, a model each
    answers: dict = field(default_factory=dict)
    layout: list = field(default_factory=list)
    arguments: dict = field(default_factory=dict)


def write_random_file(folder, seed):
    chance, numbers = random.Random(seed), np.random.default_rng(seed)
    rows = chance.choice([80, 150, 300])
    labels = numbers.permutation(np.arange(rows) < rows * chance.choice([0.2, 0.4, 0.7]))
    classes, truth = chance.choice(CLASSES), chance.choice(TRUTHS)
    written = Written(labels, answers={"label": truth, "positive": str(classes[1])})
    written.answers["classes"] = list(map(str, classes))

    def model():
        margins = chance.uniform(1.2, 2.5) * (labels - 0.5) + numbers.normal(size=rows)
        return expit(margins).round(6)

    def spelled(is_positive):
        return [classes[int(each)] for each in is_positive]

    shape = chance.choice(["one", "one", "wide", "stacked", "two files"])
    form = chance.choice([_several] if shape == "wide" else FORMS)
    written.layout += [shape, form.__name__]
    truth_columns = {truth: spelled(labels)}
    extras = _extras(chance, numbers, labels, written)
    key = chance.choice(KEYS)
    ids = numbers.permutation(rows) + 1
    keys = {key: [f"img{n}.png" for n in ids] if key == "image" else ids}
    names_seed = chance.random()

    def outputs():
        columns, scores, named = form(random.Random(names_seed), numbers, model, spelled, truth)
        written.scores += scores
        written.answers["score"] = named
        return columns

    if shape == "stacked":
        run = written.answers["model"] = chance.choice(list(RUNS))
        has_key = chance.random() < 0.75
        blocks = [
            pd.DataFrame(truth_columns | extras | outputs() | (keys if has_key else {}) | {run: v})
            for v in RUNS[run][: chance.choice([2, 3])]
        ]
        frame = pd.concat(
            [b.sample(frac=1, random_state=numbers) if has_key else b for b in blocks]
        )
    elif shape == "two files":
        frame = pd.DataFrame(keys | extras | outputs()).sample(frac=1, random_state=numbers)
        pd.DataFrame(keys | truth_columns).to_csv(folder / "truth.csv", index=False)
        written.arguments["labels_path"] = folder / "truth.csv"
    else:
        frame = pd.DataFrame(truth_columns | extras | outputs() | chance.choice([keys, {}]))
    frame = frame[chance.sample(list(frame), frame.shape[1])].reset_index(drop=True)
    path = written.arguments["path"] = folder / "predictions"
    match chance.choice(["csv", "csv", "indexed", "parquet", "jsonl"]):
        case "parquet":
            frame.to_parquet(path)
        case "jsonl":
            frame.to_json(path, orient="records", lines=True)
        case kind:
            frame.to_csv(path, index=kind == "indexed")
    return written


def _extras(chance, numbers, labels, written):
    rows = len(labels)
    pool = {
        "age": {"age": numbers.integers(18, 90, rows) + 5 * labels},
        "flag": {"smoker": (numbers.random(rows) < 0.3 + 0.1 * labels).astype(int)},
        "text": {"text": [f"note, number {n}" for n in range(rows)]},
        "category": {"city": numbers.choice(["Oslo", "Lima", "Pune"], rows)},
        "ratio": {"ratio": numbers.random(rows).round(3)},
        "fold": {"fold": numbers.integers(0, 5, rows)},
        "components": {
            f"V{n}": (numbers.normal(size=rows) + chance.uniform(-1, 1) * labels).round(3)
            for n in (1, 2, 3)
        },
    }
    chosen = chance.sample(list(pool), chance.choice([0, 0, 1, 2, 3]))
    written.layout += chosen
    if "flag" in chosen:
        written.answers["ignore"] = "smoker"
    return {name: values for each in chosen for name, values in pool[each].items()}


# Each form gives its columns, the models' right scores, and the columns that the writer would name.


def _probability(chance, numbers, model, spelled, truth):
    name, p = chance.choice(ONE_MODEL), model()
    return {name: p}, [p], [name]


def _margin(chance, numbers, model, spelled, truth):
    name, margins = chance.choice(["decision", "AnomalyScore", "svm"]), logit(model()).round(6)
    return {name: margins}, [margins], [name]


def _with_class(chance, numbers, model, spelled, truth):
    name, p = chance.choice(ONE_MODEL), model()
    return {name: p, _predicted(chance, truth): spelled(p >= 0.5)}, [p], [name]


def _confidence(chance, numbers, model, spelled, truth):
    name, p = chance.choice(CONFIDENCES), model()
    return {name: np.maximum(p, 1 - p), _predicted(chance, truth): spelled(p >= 0.5)}, [p], [name]


def _by_class(chance, numbers, model, spelled, truth):
    names, p = list(map(chance.choice(BY_CLASS).format, spelled([0, 1]))), model()
    return dict(zip(names, (1 - p, p), strict=True)), [p], names[1:]


def _logits(chance, numbers, model, spelled, truth):
    p = model()
    offset = chance.choice([0.1, 1, 3]) * numbers.normal(size=len(p))
    names = [f"logit_{each}" for each in chance.choice([(0, 1), spelled([0, 1])])]
    return {names[0]: offset - logit(p) / 2, names[1]: offset + logit(p) / 2}, [p], names[1:]


def _logs(chance, numbers, model, spelled, truth):
    p = model()
    names = [f"logprob_{each}" for each in spelled([0, 1])]
    return {names[0]: np.log(1 - p), names[1]: np.log(p)}, [p], names[1:]


def _vector(chance, numbers, model, spelled, truth):
    p = model()
    pairs = np.column_stack([1 - p, p]).round(6)
    name, classes = chance.choice(["probability", "probs", "output"]), spelled([0, 1])
    if chance.random() < 0.3:
        cells = [dict(zip(map(str, classes), pair, strict=True)) for pair in pairs.tolist()]
        return {name: cells}, [p], [f"{name}_{classes[1]}"]
    return {name: chance.choice([list(pairs), pairs.tolist()])}, [p], [f"{name}_1"]


def _verdict(chance, numbers, model, spelled, truth):
    name, called = chance.choice(["prediction", "gpt_verdict", "y_pred"]), model() >= 0.5
    return {name: spelled(called)}, [called.astype(float)], [name]


def _several(chance, numbers, model, spelled, truth):
    columns = {name: model() for name in chance.sample(MODELS, chance.choice([2, 3]))}
    if chance.random() < 0.3:
        columns[chance.choice(["tree", "tree_prob", "cart"])] = model().round()
    return columns, list(columns.values()), list(columns)


def _predicted(chance, truth):
    return chance.choice([name for name in PREDICTED if name.lower() != truth.lower()])


FORMS = (
    _probability,
    _margin,
    _with_class,
    _confidence,
    _by_class,
    _logits,
    _logs,
    _vector,
    _verdict,
)
