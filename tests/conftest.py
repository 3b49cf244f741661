import pytest

import markov_tools as mt


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        file = tmp_path / name
        file.write_bytes(content if isinstance(content, bytes) else content.encode("utf-8"))
        return file

    return write


@pytest.fixture
def read(write):
    """The paths in a file with this content, as plain lists."""

    def read(content, name="data.csv", **options):
        return [path.tolist() for path in mt.read_paths(write(content, name), **options)]

    return read


@pytest.fixture
def nothing_compiled(monkeypatch, tmp_path):
    """An empty cache of machine code, as after a fresh install."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
