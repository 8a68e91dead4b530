"""What a model's place predicts on a problem that is left out: python -m benchmarks.likeness"""

import pandas as pd
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from metricspace.analyses.attainment import MISCALIBRATED, repair_rates, study_models
from metricspace.workspace.notebook import bundled_study


def held_out_repairs(models: pd.DataFrame) -> pd.DataFrame:
    """Give each problem's share of repaired models, and what the other problems predict of it."""
    faulty = models[models["calibration"] < MISCALIBRATED]
    rows = {
        problem: {
            "predicted": own["fault"].map(repair_rates(faulty.drop(own.index))).mean(),
            "repaired": own["repaired"].mean(),
        }
        for problem, own in faulty.groupby("problem")
    }
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    models = study_models(bundled_study()).dropna()
    guessed = cross_val_predict(
        KNeighborsClassifier(100),
        models[["calibration", "threshold"]],
        models["learner"].to_numpy(object),
        groups=models["problem"].to_numpy(object),
        cv=LeaveOneGroupOut(),
    )
    right = (guessed == models["learner"]).mean()
    commonest = models["learner"].value_counts(normalize=True).max()
    print(f"The learner of the 100 nearest models is right for {right:.0%}")
    print(f"of {len(models):,} models, and the commonest learner for {commonest:.0%}.\n")
    print("Repaired by Platt scaling:", held_out_repairs(models).round(2), sep="\n")
    faulty = models[models["calibration"] < MISCALIBRATED]
    print(faulty.pivot_table("repaired", "fault", "problem", margins=True).round(2).to_string())
    print(faulty["fault"].value_counts())
