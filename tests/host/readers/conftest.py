import pytest

from rcaam.readers import Hints, read_table, stream_table
from rcaam.readers.shapes import join


@pytest.fixture
def save(tmp_path):
    def save(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def query():
    """Reads a file as a model fitted on `train` would, both whole and streamed."""

    def query(train, path, **flags):
        hints = Hints(labelled=False, schema=train.schema, known_labels=tuple(train.labels), **flags)
        whole, streamed = read_table(path, hints), join(stream_table(path, hints))
        assert (whole.samples.tolist(), whole.labels) == (streamed.samples.tolist(), streamed.labels)
        return whole

    return query
