"""A rule as plain Python that needs only the standard library."""

from itertools import count
from pprint import pformat
from textwrap import indent, wrap

from metricspace.analyses.rules import Rule
from metricspace.tasks.calibration import Isotonic, Platt
from metricspace.tasks.calibration_choice import LEAST_CONFIDENCE
from metricspace.tasks.conversion import Conversion
from metricspace.tasks.temperature import Temperature
from metricspace.wording import printable

_SOFTMAX = """def softmax(x):
    odds = [math.exp(each - max(x)) for each in x]
    return [each / sum(odds) for each in odds]"""
_UNSCALED = {"percent": "float({}) / 100", "log_probability": "math.exp({})"}


def as_python(rule: Rule) -> str:
    """Write a module whose `predict` and `predict_proba` take the model's output for one row."""
    functions: list[str] = []
    numbers = count(1)

    def define(own: Rule, suffix: str) -> None:
        if own.members:
            terms = []
            for member in own.members:
                define(member, name := f"_{next(numbers)}")
                takes_all = len(own.inputs) == 1 or len(member.inputs) > 1
                part = "output" if takes_all else f"output[{member.inputs[0]!r}]"
                terms.append(f"    ({member.weight!r}, predict_proba{name}({part})),")
            body = ["members = [", *terms, "]", *_weighted_mean(own)]
            takes = "the members' outputs, by name" if len(own.inputs) > 1 else "its model's output"
        else:
            body = _class_scores(own) if own.classes else _positive_score(own.conversion)
            takes = own.conversion.describe().partition(": ")[0]
        comment = [f"# {line}" for line in wrap(printable(f"Takes {takes}."), 80)]
        functions.append(_function(f"score{suffix}", [*comment, *body]))
        body = [f"x = score{suffix}(output)", *_calibrated(own)]
        functions.append(_function(f"predict_proba{suffix}", body))

    define(rule, "")
    constants = [f"MODEL = {rule.model!r}"]
    if rule.classes:
        constants += _assigned("CLASSES", rule.labels)
        decision = ["x = score(output)", "return CLASSES[x.index(max(x))]"]
    else:
        decision = [f"return score(output) >= {rule.threshold!r}"]
    functions.insert(0, _function("predict", decision))
    functions += [_SOFTMAX] * any("softmax(" in each for each in functions)
    code = "\n\n\n".join(["\n".join(constants), *functions])
    imports = "".join(f"import {name}\n" for name in ("bisect", "math") if f"{name}." in code)
    return f"{imports}\n{code}\n".lstrip()


def _function(name: str, body: list[str]) -> str:
    return f"def {name}(output):\n" + indent("\n".join(body), "    ")


def _assigned(name: str, value: object) -> list[str]:
    text = pformat(value, width=70, compact=True, sort_dicts=False)
    return [f"{name} = " + text.replace("\n", "\n" + " " * len(f"{name} = "))]


def _weighted_mean(rule: Rule) -> list[str]:
    if rule.classes:
        return ["return [sum(w * p[k] for w, p in members) for k in range(len(CLASSES))]"]
    return ["return round(sum(weight * p for weight, p in members), 12)"]


def _unscaled(conversion: Conversion, value: str) -> str:
    return _UNSCALED.get(conversion.scale, "float({})").format(value)


def _read_label(conversion: Conversion, values: dict[str, object]) -> list[str]:
    """Write lines that set `label` to its class's value, and `confidence`."""
    spellings = values | {alias: values[name] for alias, name in conversion.aliases}
    has_confidence = conversion.form == "label_with_confidence"
    known = {key.strip().casefold().removesuffix(".0"): each for key, each in spellings.items()}
    label = "output[0]" if has_confidence else "output"
    return [
        *_assigned("labels", known),
        f'label = labels[str({label}).strip().casefold().removesuffix(".0")]',
        f"confidence = {_unscaled(conversion, 'output[1]') if has_confidence else 1.0}",
    ]


def _positive_score(conversion: Conversion) -> list[str]:
    if conversion.form != "scores":
        is_positive = {name: name == conversion.positive for name in conversion.classes}
        lines = _read_label(conversion, dict(is_positive))
        return [*lines, "return confidence if label else round(1 - confidence, 15)"]
    if len(conversion.column_classes) < 2:
        score = _unscaled(conversion, "output")
        return [f"return round(1 - {score}, 15)" if conversion.is_complement else f"return {score}"]
    place = conversion.column_classes.index(conversion.positive)
    if conversion.scale == "logit":
        return [f"return softmax([float(each) for each in output])[{place}]"]
    return [f"return {_unscaled(conversion, f'output[{place}]')}"]


def _class_scores(rule: Rule) -> list[str]:
    conversion = rule.conversion
    if conversion.form != "scores":
        return [
            *_read_label(conversion, {name: place for place, name in enumerate(rule.classes)}),
            f"confidence = min(max(confidence, {LEAST_CONFIDENCE} / len(CLASSES)), 1)",
            "rest = (1 - confidence) / (len(CLASSES) - 1)",
            "return [confidence if k == label else rest for k in range(len(CLASSES))]",
        ]
    lines, is_log = ["x = [float(each) for each in output]"], "log" in conversion.scale
    if (columns := conversion.column_classes or rule.classes) != rule.classes:
        places = [columns.index(name) if name in columns else None for name in rule.classes]
        absent = "-math.inf" if is_log else "min(x) - 1" if conversion.scale == "raw" else "0.0"
        lines += _assigned("columns", places)
        lines += [f"x = [{absent} if k is None else x[k] for k in columns]"]
    if is_log or conversion.scale == "raw":
        return [*lines, "return softmax(x)" if is_log else "return x"]
    refusal = '    raise ValueError("These are not probabilities.")'
    return [*lines, "if min(x) < 0:", refusal, "return [each / sum(x) for each in x]"]


def _calibrated(rule: Rule) -> list[str]:
    """Write lines that return the probability of the score `x`."""
    match rule.calibrator:
        case Isotonic(scores, probabilities):
            return [
                *_assigned("knots", list(scores)),
                *_assigned("values", list(probabilities)),
                "i = bisect.bisect(knots, x)",
                "if i in (0, len(knots)):",
                "    return values[max(i - 1, 0)]",
                "along = (x - knots[i - 1]) / (knots[i] - knots[i - 1])",
                "return (1 - along) * values[i - 1] + along * values[i]",
            ]
        case Platt(slope, intercept, on_logit):
            to_logit = ["x = min(max(x, 2**-52), 1 - 2**-52)", "x = math.log(x / (1 - x))"]
            return [
                *to_logit * on_logit,
                f"z = {slope!r} * x + {intercept!r}".replace("+ -", "- "),
                "return (1 + math.tanh(z / 2)) / 2  # the logistic function",
            ]
        case Temperature(temperature, on_log):
            logit = "math.log(max(each, 2**-52))" if on_log else "each"
            return [f"return softmax([{logit} / {temperature!r} for each in x])"]
    return ["return x"]
