import pytest

from tests.train.support import write_molecules


@pytest.fixture(scope="session")
def molecules(tmp_path_factory):
    return write_molecules(tmp_path_factory.mktemp("tables") / "molecules.csv")


@pytest.fixture(scope="session")
def boiling(molecules):
    """The settings that name a regression."""
    return {"data.path": str(molecules), "data.targets": ["boiling"]}
