import io

import numpy as np
import pandas as pd

from tests.made_up import add_problem, noisy_models

ODD_VALUE = "<b>=west</b> %{x}"


def test_it_opens_on_adult_and_follows_every_choice(tab, explorer):
    labels, models = noisy_models(4000, sharp=0.2, fair=2, poor=8)
    site = np.where(np.arange(4000) % 6 == 0, ODD_VALUE, "east")
    pair = {"old": models["fair"], "new": np.where(site == "east", models["sharp"], models["poor"])}
    _, new = add_problem(explorer, labels, pair, name="Sites", **{"slice:site": site})

    tab.open("/errors")
    assert set(tab.panels().values()) == {"drawn"}
    tab.choose("Slice by", "sex").choose("Judge by", "Recall")
    assert "is really worse for sex = Female (recall" in tab.text(".answer")

    tab.choose("Problem", "Sites").choose("Judge by", "ROC AUC")
    assert "slice" not in tab.query
    assert f"yet loses to it for site = {ODD_VALUE}" in tab.text(".answer")
    assert ODD_VALUE in tab.page.locator("#errors-scores .xy > .yaxislayer-above").text_content()
    saved = pd.read_csv(io.BytesIO(tab.download("Download Gaps to the other rows as CSV")))
    assert set(saved.query("worse")["model"]) == {"new"}

    tab.open(f"/model/{new}").press("Where does it fail?")
    assert tab.text(".answer").startswith(f"“new” is really worse for site = {ODD_VALUE}")
    assert "loses" not in tab.text(".answer")
