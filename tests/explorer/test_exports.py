import pandas as pd

from metricspace.explorer.exports import to_csv, to_latex


def test_csv_defuses_formulas_and_leaves_negative_numbers_alone():
    table = pd.DataFrame({"=name": ["=1+1", " @x", "-1", "-x", "a,b", None], "value": -0.5})
    assert to_csv(table).splitlines() == [
        "'=name,value",
        "'=1+1,-0.5",
        "' @x,-0.5",
        "-1,-0.5",
        "'-x,-0.5",
        '"a,b",-0.5',
        ",-0.5",
    ]


def test_latex_escapes_text_and_rounds_numbers():
    table = pd.DataFrame({"Learner": [r"a_b & \c", "d", "e"], "AUC": [0.9, -0.25, None]})
    assert to_latex(table).splitlines()[2:-2] == [
        r"Learner & AUC \\",
        r"\midrule",
        r"a\_b \& \textbackslash{}c & $0.900$ \\",
        r"d & $-0.250$ \\",
        r"e & -- \\",
    ]
