import pytest

from hipcompat import disk
from tests.command.workspace import project

__all__ = ["project"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty one, which trusts the times of files that the test has only just written."""
    monkeypatch.setenv("HIPCOMPAT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(disk, "_COARSEST_CLOCK", 0)
    return tmp_path / "cache"
