import pytest

from metricspace.workspace.storage.catalog import Catalog
from tests.workspace.storage.examples import write_small_study


@pytest.fixture(scope="session")
def toy_data(tmp_path_factory):
    return write_small_study(tmp_path_factory.mktemp("data") / "toy").parent


@pytest.fixture
def open_catalog(tmp_path, toy_data):
    """Each call is another worker's view of the same workspace."""
    return lambda name="workspace", **options: Catalog(tmp_path / name, data=toy_data, **options)


@pytest.fixture
def catalog(open_catalog):
    return open_catalog()
