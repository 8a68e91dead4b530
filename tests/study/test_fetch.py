"""The real files may not be shipped, so these tests use made-up ones of the same shape."""

import gzip
import hashlib

import numpy as np
import pandas as pd
import pytest

from metricspace.errors import InputError, UnavailableError
from metricspace.study import fetch as fetching
from metricspace.study import sources
from metricspace.study.datasets import has_rows, problem_rows
from metricspace.study.fetch import fetch
from tests.study.publisher import CUT_SHORT, publishing, zipped

SPLITS = ["train", "train", "validation", "test"]
CHOSEN = [7, 0, 3, 5]
FOREST = np.random.default_rng(0).integers(0, 300, (9, 55))
FOREST[:, 4] -= 150
FOREST[:, -1] = [1, 2, 1, 2, 1, 1, 2, 7, 1]
FOREST_CSV = pd.DataFrame(FOREST).to_csv(header=False, index=False).encode()
FOREST_ZIP = zipped({"covtype.info": "", "covtype.data.gz": gzip.compress(FOREST_CSV)})
HOSPITAL_CSV = b"""\
encounter_id,patient_nbr,race,weight,admission_type_id,discharge_disposition_id,\
admission_source_id,payer_code,medical_specialty,diag_1,diag_2,diag_3,A1Cresult,readmitted
1,11,Asian,?,1,1,7,?,?,250.83,?,V57,None,NO
2,12,?,?,2,3,7,?,?,428,251,E888,>7,NO
3,13,Other,?,3,6,1,?,?,8,800,486,None,<30
4,14,Other,?,3,11,1,?,?,249,459.9,460,None,NO
"""


@pytest.fixture(autouse=True)
def made_up_data(monkeypatch):
    splits = {
        "covertype": pd.DataFrame({"split": SPLITS, "digest": sources.row_digests(FOREST[CHOSEN])}),
        "hospital": pd.DataFrame({"split": SPLITS, "row": [1, 0, 3, 2]}),
    }
    monkeypatch.setattr(fetching, "stored_split", splits.get)
    monkeypatch.setattr(sources, "HOSPITAL_SHA256", hashlib.sha256(HOSPITAL_CSV).hexdigest())


@pytest.fixture(autouse=True)
def publisher(monkeypatch):
    with publishing(monkeypatch) as publisher:
        yield publisher


def test_the_digest_never_changes():
    # The shipped split is made of these.
    row = np.arange(-5, 50)
    expected = hashlib.blake2b(
        b"".join(int(v).to_bytes(8, "little", signed=True) for v in row), digest_size=8
    )
    assert sources.row_digests(row[None].astype("f4"))[0] == int.from_bytes(
        expected.digest(), "little"
    )


def test_covertype_is_downloaded_and_its_rows_found(publisher, tmp_path):
    publisher.answers["/covertype"] = ["/moved"]
    publisher.answers["/moved"] = [gzip.compress(FOREST_CSV)]
    reports = []
    assert fetch("covertype", tmp_path / "kept", report=lambda *report: reports.append(report)) == 4
    rows = problem_rows("covertype", tmp_path / "kept")
    assert rows.iloc[:, 2:-1].to_numpy().tolist() == FOREST[CHOSEN, :-1].tolist()
    assert rows["label"].tolist() == [0, 1, 0, 1]
    assert rows["split"].tolist() == SPLITS
    assert [path.name for path in (tmp_path / "kept").iterdir()] == ["covertype.parquet"]
    assert reports[0] == (0, "Downloading Covertype")


@pytest.mark.parametrize(
    "save",
    [
        lambda path: path.write_bytes(FOREST_CSV),
        lambda path: path.write_bytes(FOREST_ZIP),
        lambda path: pd.DataFrame(FOREST[::-1]).add_prefix("c").to_parquet(path),
        lambda path: pd.DataFrame(FOREST, dtype=float).add_prefix("c").to_csv(path, index=False),
    ],
)
def test_any_local_copy_of_covertype_gives_the_same_rows(save, tmp_path):
    save(tmp_path / "copy")
    fetch("covertype", tmp_path, tmp_path / "copy")
    assert problem_rows("covertype", tmp_path)["elevation"].tolist() == FOREST[CHOSEN, 0].tolist()


def test_hospital_is_found_at_any_depth_and_its_codes_are_grouped(publisher, tmp_path):
    members = {"a/b/IDs_mapping.csv": "", "a/b/diabetic_data.csv": HOSPITAL_CSV}
    publisher.answers["/hospital"] = [zipped(members)]
    fetch("hospital", tmp_path)
    assert problem_rows("hospital", tmp_path).fillna("").to_dict("list") == {
        "id": ["1", "2", "3", "4"],
        "split": SPLITS,
        "race": ["", "Asian", "Other", "Other"],
        "admission_type_id": ["type 2", "type 1", "type 3", "type 3"],
        "admission_source_id": ["source 7", "source 7", "source 1", "source 1"],
        "diag_1": ["circulatory", "diabetes", "endocrine", "infectious"],
        "diag_2": ["endocrine", "", "circulatory", "injury"],
        "diag_3": ["other", "other", "respiratory", "respiratory"],
        "A1Cresult": [">7", "None", "None", "None"],
        "label": [1, 0, 1, 0],
    }


@pytest.mark.parametrize(
    ("problem", "content", "cause"),
    [
        ("covertype", FOREST_CSV.split(b"\n", 1)[1], "lacks 1 of the study's 4"),
        ("covertype", b"1,2,3\n", "3 columns, not 55"),
        ("covertype", b"", "not the Covertype data set"),
        ("covertype", b"<html>\n<p>Moved</p>", "not the Covertype data set"),
        ("covertype", gzip.compress(FOREST_CSV)[:200], "cannot be read"),
        ("hospital", HOSPITAL_CSV.replace(b"Asian", b"Other"), "checksum differs"),
        ("adult", b"", "is bundled"),
    ],
    ids=range(7),
)
def test_a_wrong_file_is_refused_and_nothing_is_kept(problem, content, cause, tmp_path):
    (tmp_path / "copy").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        fetch(problem, tmp_path / "kept", tmp_path / "copy")
    assert not list(tmp_path.glob("kept/*"))


def test_a_failed_download_offers_the_local_copy(publisher, tmp_path):
    with pytest.raises(UnavailableError, match=r"answered 404.*--source FILE"):
        fetch("hospital", tmp_path)
    assert not has_rows("hospital", tmp_path)


@pytest.mark.parametrize("trouble", [503, 404, CUT_SHORT, b"<html>Back soon</html>"], ids=range(4))
def test_covertype_comes_from_its_publisher_when_the_mirror_fails(publisher, tmp_path, trouble):
    publisher.answers |= {"/covertype": [trouble], "/covertype.zip": [FOREST_ZIP]}
    assert fetch("covertype", tmp_path) == 4
    assert publisher.asked == ["/covertype", "/covertype.zip"]


def test_only_trouble_that_may_pass_is_tried_again(publisher, tmp_path):
    publisher.answers["/covertype"] = [503, CUT_SHORT, FOREST_CSV]
    assert fetch("covertype", tmp_path) == 4
    assert publisher.asked == ["/covertype", "/covertype.zip", "/covertype", "/covertype"]


def test_when_every_address_fails_each_is_named_with_its_cause(publisher, tmp_path):
    publisher.answers |= {"/covertype": [503] * 9, "/covertype.zip": [b"1,2,3"]}
    causes = r"covertype \(the server answered 503\) or from .*zip \(.*3 columns, not 55\)"
    with pytest.raises(UnavailableError, match=causes):
        fetch("covertype", tmp_path / "kept")
    assert publisher.asked.count("/covertype") == 3 and not list(tmp_path.glob("kept/*"))
