import pytest

from decurve import read_graph


@pytest.fixture
def read(tmp_path):
    """Save text or bytes under a name, and read it as a graph."""

    def save_and_read(contents, name="edges.csv", **options):
        path = tmp_path / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return read_graph(path, **options)

    return save_and_read
