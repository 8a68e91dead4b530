import pytest

from metricspace.catalog.catalog import Catalog
from metricspace.explorer.explorer import Explorer


@pytest.fixture
def explorer(tmp_path):
    """The bundled study and an empty workspace."""
    return Explorer(Catalog(tmp_path / "workspace"))
