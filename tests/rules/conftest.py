import pytest

import hipcompat
from tests.cases.case import MARK
from tests.cases.checking import MARK_FOR_FIX
from tests.files import read_files, write_files


class Project:
    """Files in the working directory, checked in this process. Their marks are those of fixtures/cases."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, files):
        write_files(self.folder, files)

    def fixed(self, rule, files, **settings):
        self.write(files)
        hipcompat.fix(settings=hipcompat.Settings(select=(rule,), jobs=1, **settings))
        return {name: text.decode() for name, text in read_files(self.folder).items()}

    def expect_marks(self, rule, files, **settings):
        self.write(files)
        report = hipcompat.check(settings=hipcompat.Settings(select=(rule,), jobs=1, **settings))
        said = {(finding.path, finding.line): MARK_FOR_FIX[finding.fix] for finding in report.findings}
        said |= {(entry.path, entry.line): "unresolved" for entry in report.unresolved}
        assert not report.errors
        assert said == {
            (name, number): mark[1].decode()
            for name, text in files.items()
            for number, mark in enumerate(map(MARK.search, text.encode().splitlines()), start=1)
            if mark
        }


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)
