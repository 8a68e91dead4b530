"""A rule as a few lines of plain Python."""

from pprint import pformat

from metricspace.analyses.rules import ClassRule, Rule
from metricspace.tasks.calibration import Isotonic, Platt
from metricspace.tasks.temperature import Temperature


def as_python(rule: Rule | ClassRule) -> str:
    """Write the rule as a program that needs only the standard library."""
    if isinstance(rule, ClassRule):
        return _of_many_classes(rule)
    lines, calibrator = [], rule.calibrator
    if isinstance(calibrator, Isotonic):
        lines += ["from bisect import bisect", "", f"SCORES = {list(calibrator.scores)}"]
        lines += [f"PROBABILITIES = {list(calibrator.probabilities)}"]
        body = [
            "i = bisect(SCORES, score)",
            "if i in (0, len(SCORES)):",
            "    return PROBABILITIES[max(i - 1, 0)]",
            "along = (score - SCORES[i - 1]) / (SCORES[i] - SCORES[i - 1])",
            "return (1 - along) * PROBABILITIES[i - 1] + along * PROBABILITIES[i]",
        ]
    elif isinstance(calibrator, Platt):
        lines += ["import math", ""]
        body = ["x = min(max(score, 2**-52), 1 - 2**-52)", "x = math.log(x / (1 - x))"]
        body = body if calibrator.on_logit else ["x = score"]
        body += [f"z = {calibrator.slope!r} * x + {calibrator.intercept!r}".replace("+ -", "- ")]
        body += ["return (1 + math.tanh(z / 2)) / 2  # the logistic function"]
    else:
        body = ["return score"]
    lines += [f"MODEL = {rule.model!r}", "", "", "def flag(score):"]
    lines += [f"    return score >= {rule.raw_threshold!r}", "", "", "def probability(score):"]
    return "\n".join([*lines, *(f"    {line}" for line in body), ""])


def _of_many_classes(rule: ClassRule) -> str:
    classes = pformat(rule.labels, width=70, compact=True).replace(
        "\n", "\n" + " " * len("CLASSES = ")
    )
    lines = [f"MODEL = {rule.model!r}", f"CLASSES = {classes}"]
    if rule.takes_calls:
        return "\n".join([*lines, "# The model gives calls, which are used as they are.", ""])
    lines += [
        "",
        "",
        "def call(scores):  # one row's, in the order of CLASSES",
        "    return max(zip(CLASSES, scores, strict=True), key=lambda pair: pair[1])[0]",
        "",
        "",
        "def probabilities(scores):",
    ]
    body = []
    if rule.kind == "probability":
        body += ["if min(scores) < 0 or max(scores) > 1:"]
        body += ['    raise ValueError("Put logits through a softmax first.")']
    if isinstance(calibrator := rule.calibrator, Temperature):
        lines = ["import math", "", *lines]
        logit = "math.log(max(score, 2**-52))" if calibrator.on_log else "float(score)"
        body += [f"x = [{logit} for score in scores]", "top = max(x)"]
        body += [f"odds = [math.exp((each - top) / {calibrator.temperature!r}) for each in x]"]
        body += ["total = sum(odds)", "return [each / total for each in odds]"]
    else:
        body += ["return list(scores)"]
    return "\n".join([*lines, *(f"    {line}" for line in body), ""])
