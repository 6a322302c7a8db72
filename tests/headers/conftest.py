import pytest

from hipcompat.headers.generate import generate
from hipcompat.prefix import Prefix


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    """A folder that holds every header under the default prefix and under "acme"."""
    folder = tmp_path_factory.mktemp("generated")
    generate(folder)
    generate(folder, prefix=Prefix("acme"))
    return folder
