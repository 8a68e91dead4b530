import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from metricspace.errors import InputError
from metricspace.inputs.formats.loading import load_table
from metricspace.study.encoding import encode
from metricspace.study.own_table import TableOptions, prepare_table
from metricspace.study.splits import draw_split, split_sizes
from tests.study.tables import graded_patients, patients


@pytest.fixture
def prepare(tmp_path):
    def prepare(table, target="relapse", **options):
        table.to_csv(tmp_path / "patients.csv", index=False)
        return prepare_table(load_table(tmp_path / "patients.csv"), TableOptions(target, **options))

    return prepare


@pytest.mark.parametrize(
    ("rows", "sizes"),
    [
        (300, [100, 100, 100]),
        (1000, [400, 200, 400]),
        (20_000, [4000, 1000, 15_000]),
        (10**6, [4000, 1000, 20_000]),
    ],
)
def test_the_split_adapts_to_the_table(rows, sizes):
    assert list(split_sizes(rows).values()) == sizes


def test_each_split_has_its_share_of_a_rare_class():
    labels = np.arange(1000) < 20
    split = draw_split(labels)
    assert [labels[rows].sum() for rows in split.values()] == [8, 4, 8]
    assert sorted(np.concatenate(list(split.values()))) == list(range(1000))


def test_classes_are_numbered_in_order_and_stratified(prepare):
    table = graded_patients(1000)
    prepared = prepare(table, "grade")
    assert (prepared.classes, prepared.positive, prepared.warnings) == (
        ("1", "2", "3", "12"),
        "",
        (),
    )
    rows = prepared.rows
    grades = table["grade"].iloc[rows["id"].astype(int) - 1]
    assert [prepared.classes[label] for label in rows["label"]] == list(map(str, grades))
    assert rows["split"][rows["label"] == 3].value_counts(sort=False).tolist() == [20, 10, 20]

    against_rest = prepare(table, "grade", positive="12")
    assert (against_rest.classes, against_rest.rows["label"].sum()) == ((), 50)
    with pytest.raises(InputError, match='"code" alone predicts'):
        prepare(table.assign(code=table["grade"].astype(str) + "x"), "grade")
    assert split_sizes(10**6, classes=100)["test"] == 4000


def test_no_group_is_in_two_splits(prepare):
    rows = prepare(patients(700).assign(person=np.arange(700) % 97), group="PERSON").rows
    assert rows.groupby("group")["split"].nunique().max() == 1
    assert len(rows) > 680
    assert "person" not in rows


def test_a_clean_table_keeps_every_row_and_gets_no_warning(prepare):
    table = patients().assign(price=np.random.default_rng(0).permutation(10**5)[:300])
    prepared = prepare(table)
    assert (prepared.warnings, prepared.positive) == ((), "yes")
    rows = prepared.rows.set_index(prepared.rows["id"].astype(int) - 1).sort_index()
    assert list(rows.columns) == ["id", "split", "age", "dose", "ward", "price", "label"]
    assert rows["label"].tolist() == (table["relapse"] == "yes").tolist()
    assert np.array_equal(rows["age"], table["age"], equal_nan=True)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("number", np.arange(300)[::-1]),
        ("stamp", np.arange(300) ** 2),
        ("note", [f"seen on day {day}" for day in range(300)]),
        ("order_key", np.arange(300) // 3 * 7),
    ],
)
def test_ids_are_named_and_left_out(prepare, name, values):
    prepared = prepare(patients().assign(**{name: values}))
    [warning] = prepared.warnings
    assert warning.startswith(f'"{name}" looks like an id')
    assert ("--group" in warning) == (name == "order_key")
    assert name not in prepared.rows


def test_the_tables_own_ids_name_the_rows(prepare):
    ids = [f"case-{number}" for number in range(300)]
    assert set(prepare(patients().assign(case_id=ids)).rows["id"]) == set(ids)


def test_leaks_stop_the_run_be_they_numbers_words_or_gaps(prepare):
    table = patients()
    relapsed = table["relapse"] == "yes"
    noise = np.random.default_rng(0).random(300)
    table = table.assign(
        bill=relapsed * 9 + noise,
        letter=relapsed.map({True: "sent", False: "unsent"}),
        days=np.where(relapsed, noise, np.nan),
    )
    with pytest.raises(InputError, match='--ignore "bill" --ignore "letter" --ignore "days"'):
        prepare(table)
    prepared = prepare(table, keep=["bill"], ignore=["letter", "days"])
    assert list(prepared.rows.columns[-2:]) == ["bill", "label"]
    [warning] = prepared.warnings
    assert warning.startswith('"bill" alone predicts')


def held_out_auc(rows):
    examples = encode(rows)
    model = KNeighborsClassifier(3).fit(examples.train, examples.labels)
    scores = model.predict_proba(examples.unseen)[:, 1]
    return roc_auc_score(rows["label"][rows["split"] != "train"], scores)


def visits(subject="patient_id"):
    """100 patients with six similar rows each, whose labels are coin tosses."""
    random, patient = np.random.default_rng(0), np.arange(600) // 6
    labs = random.normal(size=(100, 8))[patient] + random.normal(size=(600, 8)) / 10
    relapse = random.integers(0, 2, 100)[patient]
    return pd.DataFrame(labs).add_prefix("lab").assign(**{subject: patient}, relapse=relapse)


@pytest.mark.parametrize("subject", ["patient_id", "MRN", "patient_nbr", "device_id"])
def test_a_repeating_subject_is_the_group(prepare, subject):
    prepared = prepare(visits(subject))
    assert prepared.warnings[0].startswith(f'The rows are grouped by "{subject}"')
    assert prepared.rows.groupby("group")["split"].nunique().max() == 1
    assert held_out_auc(prepared.rows) < 0.65
    assert held_out_auc(prepare(visits(subject), keep=[subject]).rows) > 0.85


def test_a_subject_under_an_unknown_name_stops_the_run(prepare):
    with pytest.raises(InputError, match=r'"pt" alone predicts.*--group'):
        prepare(visits("pt"))
    assert held_out_auc(prepare(visits("pt"), group="pt").rows) < 0.65


def drifting(form="%Y-%m-%d"):
    """The features tell only a row's week, and each week has a prevalence of its own."""
    random = np.random.default_rng(0)
    day = random.integers(0, 280, 900)
    features = random.normal(size=(40, 3))[day // 7] + random.normal(size=(900, 3)) / 20
    relapse = random.random(900) < random.choice([0.15, 0.85], 40)[day // 7]
    seen = (pd.Timestamp("2023-09-01") + pd.to_timedelta(day, "D")).strftime(form)
    return pd.DataFrame(features).add_prefix("lab").assign(seen=seen, relapse=relapse), day


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%Y/%m/%d %H:%M", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y"]
)
def test_a_table_with_a_date_is_split_by_time(prepare, form):
    table, day = drifting(form)
    prepared = prepare(table)
    rows = prepared.rows
    assert prepared.warnings[0].startswith('The rows are split by "seen"')
    days = pd.Series(day[rows["id"].astype(int) - 1]).groupby(rows["split"])
    assert days.max()["train"] < days.min()["validation"]
    assert days.max()["validation"] < days.min()["test"]
    assert len(rows) == 900 and "seen" not in rows
    assert held_out_auc(rows) < 0.65 < held_out_auc(prepare(table, random_split=True).rows)


def test_a_doubtful_date_is_asked_about(prepare):
    table, day = drifting()
    with pytest.raises(InputError, match='"seen" and "billed" may give each row'):
        prepare(table.assign(billed=table["seen"]))
    assert "split by" in prepare(table.assign(birth_date=table["seen"])).warnings[0]
    yearly = table.drop(columns="seen").assign(year=2015 + day // 50)
    with pytest.raises(InputError, match='--time "year"'):
        prepare(yearly)
    rows = prepare(yearly, time="year").rows
    assert day[rows["id"][rows["split"] == "test"].astype(int) - 1].min() == 150
    with pytest.raises(InputError, match="the day or the month first"):
        prepare(table.assign(seen=[f"{1 + n % 12}/{1 + n % 11}/2024" for n in range(900)]))


def test_groups_and_time_are_both_respected_or_the_user_chooses(prepare):
    table, day = drifting()
    rows = prepare(table.assign(patient=day // 9)).rows
    assert rows.groupby("group")["split"].nunique().max() == 1
    panel = table.assign(patient=np.arange(900) % 60)
    with pytest.raises(InputError, match='cannot be split both by "seen" and by "patient"'):
        prepare(panel)
    assert "group" in prepare(panel, random_split=True).rows
    assert "split by" in prepare(panel, ignore=["patient"]).warnings[0]


def test_untidy_categories_are_named(prepare):
    table = patients().assign(town=[f"town {number % 60}" for number in range(300)])
    table.loc[0, "ward"] = "North"
    assert prepare(table).warnings == (
        '"ward" has "North" and "north", which count as different values.',
        '"town" is read as 60 categories, such as "town 0" and "town 1". '
        "Only the 40 most frequent are one-hot encoded.",
    )


def test_features_may_have_our_own_column_names(prepare):
    rows = prepare(patients().rename(columns={"age": "label", "ward": "split"})).rows
    assert list(rows.columns) == [
        "id",
        "split",
        "label (feature)",
        "dose",
        "split (feature)",
        "label",
    ]


def test_stray_words_and_missing_targets_are_counted_and_located(prepare):
    table = patients(310).astype({"age": object})
    table.loc[20, "age"] = "about 60"
    table.loc[[5, 9], "relapse"] = None
    prepared = prepare(table)
    assert "2 rows" in prepared.warnings[0] and "line 7" in prepared.warnings[0]
    assert '"about 60" at patients.csv, line 22' in prepared.warnings[1]
    assert len(prepared.rows) == 308
    assert prepared.rows["age"].dtype == float


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (patients(299), {}, "299 labelled rows. A study needs at least 300"),
        (patients(), {"target": "outcome"}, 'no column "outcome"'),
        (patients().replace({"relapse": {"yes": "a", "no": "b"}}), {}, "--positive"),
        (
            patients().assign(relapse=["yse", *["yes", "no"] * 149, "no"]),
            {},
            'line 2: the class "yse" is on 1 row',
        ),
        (patients(), {"target": "dose"}, "too many different values to be the target"),
        (patients(), {"group": "ward"}, 'the group "ward" is empty'),
        (patients(), {"group": "relapse"}, "both the target and the group"),
        (patients().assign(site=["a", "b"] * 150), {"group": "site"}, "too few groups"),
        (patients().assign(relapse=np.arange(300) < 4), {}, "too rare"),
        (patients()[["relapse"]], {}, "no feature columns"),
    ],
)
def test_a_table_that_cannot_be_studied_says_why(prepare, table, options, cause):
    with pytest.raises(InputError, match=cause):
        prepare(table, **options)
