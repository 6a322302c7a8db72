import re

import pytest

from hipcompat.headers.generate import generate


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    generate(folder)
    return folder


@pytest.fixture
def edit(generated, tmp_path):
    """Copies one header to a folder of its own, with a function's body replaced or with text added."""

    def edited(header, function=None, body="", added=""):
        path = tmp_path / f"hipcompat_{header}.h"
        text = (generated / path.name).read_text()
        if function:
            definition = rf"^(HIPCOMPAT_\w+ [^\n(]* {function}\([^\n]*\{{\n).*?^\}}"
            text, count = re.subn(definition, rf"\1  {body} // planted\n}}", text, count=1, flags=re.M | re.S)
            assert count == 1
        path.write_text(text + added)
        return path

    return edited
