"""The bundled problems, and their rows in the order that stored predictions follow."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from metricspace.errors import DataMissingError, NotFoundError
from metricspace.locations import DATA_FOLDER
from metricspace.metrics.multiclass.hierarchy import from_levels
from metricspace.metrics.ranking import Rules
from metricspace.problems.records import Problem


@dataclass(frozen=True)
class Dataset:
    """One bundled problem: where its rows come from and, if it is binary, which are positive."""

    id: str
    name: str
    description: str
    target: str
    positive: str = ""
    is_positive: Callable[[pd.Series], pd.Series] | None = None  # None if multiclass
    file: str = ""  # under data/datasets, where the data set is shipped
    url: str = ""  # the publisher's copy, where it is not
    not_features: tuple[str, ...] = ()
    group: str = ""  # the column whose rows belong together
    levels: tuple[str, ...] = ()  # the columns that hold a class's ancestors, from the top down
    levels_file: str = ""  # where those are not in `file`

    @property
    def multiclass(self) -> bool:
        return self.is_positive is None

    @property
    def shipped(self) -> bool:
        return bool(self.file)

    def problem(self) -> Problem:
        problem = Problem(self.id, self.name, "bundled", self.description, self.positive)
        if not self.multiclass:
            return problem
        path = DATA_FOLDER / "datasets" / (self.levels_file or self.file)
        source = pd.read_csv(path) if self.levels_file else pd.read_parquet(path)
        paths = source[[*self.levels, self.target]].astype("str").drop_duplicates()
        classes = tuple(sorted(paths[self.target]))
        hierarchy = from_levels(paths.to_numpy().tolist(), classes) if self.levels else ()
        return replace(problem, classes=classes, rules=Rules(hierarchy=hierarchy))


_DATASETS = (
    Dataset(
        id="adult",
        name="Adult",
        description="Does a person in the 1994 US census earn more than $50,000 a year?",
        positive=">50K",
        target="income",
        is_positive=lambda income: income == ">50K",
        file="adult.parquet",
    ),
    Dataset(
        id="covertype",
        name="Covertype",
        description="Is a patch of Colorado forest spruce and fir, judging by its terrain?",
        positive="spruce and fir",
        target="cover_type",
        is_positive=lambda cover: cover == 1,
        url="https://ndownloader.figshare.com/files/5976039",
    ),
    Dataset(
        id="letter-o",
        name="Letter O",
        description="Is a distorted capital letter an O? Only one in 26 is.",
        positive="O",
        target="letter",
        is_positive=lambda letter: letter == "O",
        file="letter.parquet",
    ),
    Dataset(
        id="letter-am",
        name="Letter A–M",
        description="Is a distorted capital letter in the first half of the alphabet?",
        positive="A to M",
        target="letter",
        is_positive=lambda letter: letter.isin(list("ABCDEFGHIJKLM")),
        file="letter.parquet",
    ),
    Dataset(
        id="hyperspectral",
        name="Hyperspectral",
        description="Does a pixel of a 200-band image of Indiana show minimum-tillage soybeans?",
        positive="Soybean-mintill",
        target="land_cover",
        is_positive=lambda cover: cover == "11 Soybean-mintill",
        file="indian_pines.parquet",
        not_features=("pixel_row", "pixel_col"),
    ),
    Dataset(
        id="telescope",
        name="Telescope",
        description=(
            "Did a gamma ray cause a simulated shower in the MAGIC telescope? "
            "A stand-in for the original study's particle-physics problem."
        ),
        positive="gamma ray",
        target="class",
        is_positive=lambda source: source == "g",
        file="magic.parquet",
    ),
    Dataset(
        id="hospital",
        name="Hospital",
        description=(
            "Does a patient with diabetes leave hospital for anywhere but home? "
            "A stand-in for the original study's private pneumonia problem."
        ),
        positive="not discharged home",
        target="discharge_disposition_id",
        is_positive=lambda disposition: ~disposition.isin([1, 6, 7, 8]),
        url=(
            "https://archive.ics.uci.edu/static/public/296/"
            "diabetes+130-us+hospitals+for+years+1999-2008.zip"
        ),
        not_features=(
            "encounter_id",
            "patient_nbr",
            "readmitted",
            "weight",
            "payer_code",
            "medical_specialty",
        ),
    ),
    Dataset(
        id="letters",
        name="Letters",
        description="Which of the 26 capital letters is a distorted one?",
        target="letter",
        file="letter.parquet",
    ),
    Dataset(
        id="crops",
        name="Crops",
        description=(
            "Which of 16 land covers does a pixel of a 200-band image of Indiana show? "
            "Neighbouring pixels fall in different splits, "
            "so every model's scores are optimistic. "
            "The hierarchy is model-labelled, from the class names."
        ),
        target="land_cover",
        file="indian_pines.parquet",
        not_features=("pixel_row", "pixel_col"),
        levels=("kind", "cover"),
        levels_file="indian_pines_hierarchy.csv",
    ),
    Dataset(
        id="beans",
        name="Beans",
        description="Of which of 7 varieties is a dry bean, judging by its size and shape?",
        target="variety",
        file="dry_bean.parquet",
    ),
    Dataset(
        id="satellite",
        name="Satellite",
        description=(
            "Which of 6 soils and crops lies at the centre of nine Landsat pixels? "
            "Neighbouring pixels fall in different splits, "
            "so every model's scores are optimistic."
        ),
        target="land_cover",
        file="satellite.parquet",
    ),
    Dataset(
        id="frogs",
        name="Frogs",
        description=(
            "Which of 10 species of frog made a syllable of a call? No recording is in two "
            "splits. The hierarchy of families and genera is the publisher's."
        ),
        target="species",
        file="anuran_calls.parquet",
        not_features=("family", "genus", "recording"),
        group="recording",
        levels=("family", "genus"),
    ),
)
DATASETS = {dataset.id: dataset for dataset in _DATASETS}


def bundled_ids(multiclass: bool = False) -> list[str]:
    """List the ids of the seven binary problems, or of the five multiclass ones."""
    return [key for key, dataset in DATASETS.items() if dataset.multiclass == multiclass]


def find_dataset(problem_id: str) -> Dataset:
    if problem_id not in DATASETS:
        raise NotFoundError(
            f'"{problem_id}" is not a bundled problem. Choose from: {", ".join(DATASETS)}.'
        )
    return DATASETS[problem_id]


def has_rows(problem_id: str, downloads: Path) -> bool:
    return find_dataset(problem_id).shipped or fetched_file(problem_id, downloads).exists()


def problem_rows(problem_id: str, downloads: Path) -> pd.DataFrame:
    """Read a problem's table (id, split, any group, features, label), with training rows first."""
    dataset = find_dataset(problem_id)
    if dataset.shipped:
        split = stored_split(problem_id)
        source = pd.read_parquet(DATA_FOLDER / "datasets" / dataset.file)
        return arrange_rows(dataset, source.iloc[split["row"]], split["split"])
    try:
        return pd.read_parquet(fetched_file(problem_id, downloads))
    except (OSError, ValueError):  # absent or damaged: fetching fixes both
        raise DataMissingError(problem_id) from None


def fetched_file(problem_id: str, downloads: Path) -> Path:
    return downloads / f"{problem_id}.parquet"


def stored_split(problem_id: str) -> pd.DataFrame:
    """Read each row's `split`, and its `row` number in the source (for covertype, its `digest`)."""
    return pd.read_parquet(DATA_FOLDER / "splits" / f"{problem_id}.parquet")


def arrange_rows(dataset: Dataset, chosen: pd.DataFrame, splits: pd.Series) -> pd.DataFrame:
    """Turn the source's rows, already in the split's order, into the problem's."""
    chosen = chosen.reset_index(drop=True)
    features = chosen.drop(columns=[dataset.target, *dataset.not_features])
    # Narrow unsigned integers would wrap around in whatever arithmetic comes next.
    types = dict.fromkeys(features.select_dtypes("integer"), "int64")
    types |= dict.fromkeys(features.select_dtypes("category"), "str")
    # Ids count the shuffled rows: a source's own row numbers can give the label away.
    keys = pd.DataFrame({"id": np.arange(1, len(chosen) + 1), "split": splits.to_numpy()})
    if dataset.group:
        keys["group"] = chosen[dataset.group]
    target = chosen[dataset.target]
    if dataset.is_positive:
        label = dataset.is_positive(target).astype("int8").rename("label")
    else:
        label = pd.Series(pd.factorize(target.astype("str"), sort=True)[0], name="label")
    features = features.astype(types).where(features.notna())  # pandas 2 turns NaN into "nan"
    return pd.concat([keys.astype("str"), features, label], axis=1)
