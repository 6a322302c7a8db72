import pytest

from hipcompat.headers.render import render
from hipcompat.prefix import Prefix


@pytest.fixture(scope="session")
def support(tmp_path_factory):
    """The flag that finds hipcompat_support.h and acme_support.h."""
    folder = tmp_path_factory.mktemp("support")
    for prefix in Prefix(), Prefix("Acme"):
        (folder / prefix.file_name("support")).write_bytes(render("support", prefix))
    return f"-I{folder}"
