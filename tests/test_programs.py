"""Holds `check --fix` to its promises on the programs in fixtures/programs, with real compilers as the judge."""

import shlex

import pytest

from tests import toolchain
from tests.cases.case import read_archive
from tests.cases.promises import build, fix_and_settle
from tests.command.workspace import project
from tests.files import read_files

__all__ = ["project"]

PROGRAMS = sorted(toolchain.ROOT.glob("fixtures/programs/*/*.case"))
DEFAULTS = {
    "versions": "6.2 7.1",
    "compiler": toolchain.CLANG,
    "arch": "gfx90a",
    "flags": "",
    "args": "",
    "project": ".",
}
SETTINGS = {"expect", "run", "device", "build", "setup", "most", *DEFAULTS}
ACCEPTED = {
    "ported": {"ported"},
    "found": {"ported", "found"},
    "told": {"ported", "found", "told"},
    "quiet": {"quiet"},
    "harmless": {"ported", "found", "told", "quiet"},
}


def script(settings):
    if "run" in settings:
        return f"{settings['compiler']} $FLAGS {settings['run']} -o $OUT && $OUT"
    return f"$HIP -fsyntax-only {settings['device']}" if "device" in settings else settings.get("build", "true")


def outcome(left, works, changed):
    if left["findings"]:
        return "found"
    if left["unresolved"] or (left.get("unchecked") and not works):
        return "told"
    return "silent" if not works else "ported" if changed else "quiet"


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_program(path, project, monkeypatch, pytestconfig):
    written, files = read_archive(path, SETTINGS)
    settings = DEFAULTS | written
    project.write(files)
    if "setup" in settings:
        toolchain.run(settings["setup"], shell=True)
    options = {"flags": settings["flags"], "arch": settings["arch"], "folder": settings["project"]}
    program = build(
        script(settings), settings["versions"].split(), read_files(project.root), pytestconfig.cache, **options
    )

    monkeypatch.chdir(settings["project"])
    changed, left = fix_and_settle(project, *shlex.split(settings["args"]))
    if "most" in settings:
        assert len(changed) <= int(settings["most"]), f"the fix wrote {changed}"
    failures = program.failures(read_files(project.root))
    assert outcome(left, not failures, changed) in ACCEPTED[settings["expect"]], f"{left}\n{failures}"
