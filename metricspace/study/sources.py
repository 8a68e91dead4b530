"""Read the two data sets that are not shipped, and find the study's rows in them."""

import gzip
import hashlib
import io
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from metricspace.errors import InputError

HOSPITAL_SHA256 = "0689e7ec031237dc63031b938805c48377748761a3b26acab621567afa24df97"
COVERTYPE_COLUMNS = (
    "elevation",
    "aspect",
    "slope",
    "horizontal_distance_to_hydrology",
    "vertical_distance_to_hydrology",
    "horizontal_distance_to_roadways",
    "hillshade_9am",
    "hillshade_noon",
    "hillshade_3pm",
    "horizontal_distance_to_fire_points",
    *(f"wilderness_area{number}" for number in range(1, 5)),
    *(f"soil_type{number}" for number in range(1, 41)),
    "cover_type",
)
_LARGEST_BYTES = 400 * 2**20  # Covertype is 75 MB as published, and 140 MB saved as floats

# The first ICD-9 code of each chapter. Diabetes (250) is set apart from the other endocrine codes.
_DIAGNOSES = {
    0: "infectious",
    140: "neoplasm",
    240: "endocrine",
    250: "diabetes",
    251: "endocrine",
    280: "other",
    290: "mental",
    320: "other",
    390: "circulatory",
    460: "respiratory",
    520: "digestive",
    580: "genitourinary",
    630: "other",
    680: "skin",
    710: "musculoskeletal",
    740: "other",
    780: "symptoms",
    800: "injury",
}


def read_covertype(path: Path, name: str, split: pd.DataFrame) -> pd.DataFrame:
    """Read the split's rows. They are found by their values, so the copy may be in any order."""
    content = _unpack(path, name, member="covtype.")
    try:
        if content.startswith(b"PAR1"):
            table = pd.read_parquet(io.BytesIO(content))
        else:
            has_header = not content[:1].isdigit()
            table = pd.read_csv(io.BytesIO(content), header=0 if has_header else None, dtype="f4")
        values = table.to_numpy(dtype="f4")
    except (ValueError, TypeError, OSError) as error:
        raise InputError(f"{name} is not the Covertype data set: {error}") from None
    if values.shape[1] != len(COVERTYPE_COLUMNS):
        raise InputError(
            f"{name} is not the Covertype data set: it has {values.shape[1]} columns, "
            f"not {len(COVERTYPE_COLUMNS)}."
        )
    values = values[np.isfinite(values).all(axis=1)]
    digests, first_rows = np.unique(row_digests(values), return_index=True)
    places = pd.Index(digests).get_indexer(split["digest"])
    if (places < 0).any():
        raise InputError(
            f"{name} lacks {(places < 0).sum():,} of the study's {len(split):,} Covertype rows. "
            "Use the whole data set, with its original unscaled values."
        )
    return pd.DataFrame(values[first_rows[places]].astype("int64"), columns=COVERTYPE_COLUMNS)


def row_digests(values: NDArray) -> NDArray[np.uint64]:
    """Hash each row's values, as little-endian 64-bit integers, to eight bytes of BLAKE2b."""
    digests = (
        hashlib.blake2b(row.astype("<i8").tobytes(), digest_size=8).digest() for row in values
    )
    return np.frombuffer(b"".join(digests), dtype="<u8")


def read_hospital(path: Path, name: str, split: pd.DataFrame) -> pd.DataFrame:
    """Read the split's rows of the publisher's file, and turn its codes into categories."""
    content = _unpack(path, name, member="diabetic_data.csv")
    if hashlib.sha256(content).hexdigest() != HOSPITAL_SHA256:
        raise InputError(
            f"{name} is not the publisher's diabetic_data.csv: its checksum differs. "
            "Use the file or its zip archive as downloaded, without saving it again."
        )
    diagnoses = ["diag_1", "diag_2", "diag_3"]
    table = pd.read_csv(
        io.BytesIO(content),
        na_values=["?"],
        keep_default_na=False,  # "None" says that a test was not taken
        dtype=dict.fromkeys(diagnoses, "str"),
        low_memory=False,
    ).iloc[split["row"]]
    # These ids are nominal. As words they stay so in a downloaded CSV too.
    return table.assign(
        admission_type_id="type " + table["admission_type_id"].astype("str"),
        admission_source_id="source " + table["admission_source_id"].astype("str"),
        **{column: _diagnosis_groups(table[column]) for column in diagnoses},
    )


def _diagnosis_groups(codes: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(codes, errors="coerce")  # the E and V codes are not numbers
    groups = pd.cut(
        numbers, [*_DIAGNOSES, 1000], right=False, labels=list(_DIAGNOSES.values()), ordered=False
    )
    return groups.fillna("other").astype("str").where(codes.notna())


def _unpack(path: Path, name: str, member: str) -> bytes:
    """Read a file's content, unpacking a zip archive (from any folder in it) and gzip."""
    try:
        if zipfile.is_zipfile(path):
            with (
                zipfile.ZipFile(path) as archive,
                archive.open(_find(archive, name, member)) as file,
            ):
                content = file.read(_LARGEST_BYTES)
        else:
            with path.open("rb") as file:
                content = file.read(_LARGEST_BYTES)
        if content.startswith(b"\x1f\x8b"):
            with gzip.open(io.BytesIO(content)) as unzipped:
                content = unzipped.read(_LARGEST_BYTES)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{name} cannot be read: {getattr(error, 'strerror', '') or error}."
        ) from None
    return content


def _find(archive: zipfile.ZipFile, name: str, member: str) -> str:
    for entry in archive.namelist():
        file_name = entry.rpartition("/")[2]
        if file_name.startswith(member) and not file_name.endswith(".info"):
            return entry
    raise InputError(f"{name} holds no file named {member.rstrip('.')}.")
