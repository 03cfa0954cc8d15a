import pytest

from slopewise.tables.reading import read_file


@pytest.fixture
def read(tmp_path):
    def read_content(content, options=None, **keywords):
        path = tmp_path / "stored"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_file(path, {**(options or {}), **keywords}, name="sales.csv")

    return read_content


@pytest.fixture
def options_of():
    return lambda remedy: {key.removeprefix("read."): value for key, value in remedy.changes.items()}
