import pandas as pd

from metricspace.workspace.exports import to_csv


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
