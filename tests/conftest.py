"""Fixtures for every test folder."""

import pytest

from tests import toolchain
from tests.skips import pytest_sessionfinish, pytest_unconfigure

__all__ = ["pytest_sessionfinish", "pytest_unconfigure"]


@pytest.fixture(params=toolchain.HIP_VERSIONS)
def hip_version(request):
    """Runs the test once for each real HIP header set."""
    return request.param


@pytest.fixture(params=[toolchain.CLANG, toolchain.GCC])
def host_compiler(request):
    """Runs the test once for each host C++ compiler."""
    return request.param


@pytest.fixture(autouse=True, scope="session")
def cache_folder(tmp_path_factory):
    """Keeps the tests out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HIPCOMPAT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield
