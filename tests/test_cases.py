"""Holds every case in fixtures/cases to the same invariants. Only the last test needs a compiler."""

import re
from difflib import SequenceMatcher
from pathlib import PurePath

import pytest

from tests.cases.building import behaviour
from tests.cases.case import CASES, read_case
from tests.cases.checking import check
from tests.cases.encodings import ENCODINGS
from tests.model.parsing import need_cxx_library
from tests.toolchain import HIP_VERSIONS


@pytest.fixture(scope="module", params=CASES, ids=lambda path: path.stem)
def case(request):
    return read_case(request.param)


@pytest.fixture(scope="module")
def reported(case):
    outcome = check(case, case.files)
    undecided = {(entry.path, entry.line) for entry in outcome.entries if entry.mark == "unresolved"}
    if any(case.marks.get(place) not in ("unresolved", "may") for place in undecided):
        need_cxx_library()  # Without one, what depends on it is rightly unresolved.
    return outcome


@pytest.fixture(scope="module")
def fixed(case, reported):
    return check(case, case.files, "--fix")


def test_report_matches_the_marks(case, reported):
    free = {place for place, mark in case.marks.items() if mark == "may"}
    said = {(entry.path, entry.line): entry.mark for entry in reported.entries}
    assert said | dict.fromkeys(free, "may") == case.marks
    for entry in reported.entries:
        assert entry.rule in case.settings["rule"][0].split(",")
        assert 1 <= entry.column <= len(case.files[entry.path].splitlines()[entry.line - 1])
    assert reported.files == case.files


def test_fix_touches_only_what_is_marked(case, fixed):
    allowed_new = set() if "--vec-macro" in case.settings["args"] else {"hipcompat_support.h"}
    assert {PurePath(path).name for path in fixed.files.keys() - case.files.keys()} <= allowed_new
    editable = {place for place, mark in case.marks.items() if mark in ("fix", "may")}
    for path, before in case.files.items():
        after = fixed.files[path]
        if not any(PurePath(path).is_relative_to(named) for named in case.settings["paths"]):
            assert after == before, f"{path} was not named"
        for kept in map(str.encode, case.settings["keep"]):
            assert after.count(kept) == before.count(kept)
        lines = after.splitlines(keepends=True)
        comparison = SequenceMatcher(a=before.splitlines(keepends=True), b=lines, autojunk=False)
        for change, start, end, new_start, new_end in comparison.get_opcodes():
            if change == "insert":
                assert re.fullmatch(rb"(\s*#\s*include\b.*)*\s*", b"".join(lines[new_start:new_end]))
            elif change != "equal":
                assert {(path, index + 1) for index in range(start, end)} <= editable


def test_fixes_converge(case, fixed):
    assert "fix" not in fixed.marks
    again = check(case, fixed.files, "--fix")
    assert again.files == fixed.files
    assert "fix" not in again.marks
    if "unsafe" in again.marks:
        assert not check(case, fixed.files, "--fix", "--unsafe-fixes").marks & {"fix", "unsafe"}


def test_encoding_makes_no_difference(case, reported, fixed, request):
    """The cases take the encodings in turn, which covers each rule's and each stage's share of them."""
    encoding = list(ENCODINGS.values())[CASES.index(request.node.callspec.params["case"]) % len(ENCODINGS)]
    saved = {path: encoding.save(text) for path, text in case.files.items()}
    moved = [entry._replace(line=entry.line + encoding.added_lines) for entry in reported.entries]
    assert check(case, saved).entries == moved
    if "fix" in reported.marks:
        edited = check(case, saved, "--fix").files
        assert edited.keys() == fixed.files.keys()
        for path in saved:
            assert encoding.restore(edited[path]) == fixed.files[path]


def test_fixed_code_behaves_as_the_original_did(case, fixed, pytestconfig):
    [was] = case.settings["was"]

    def on(version, files):
        return behaviour(case, files, version, pytestconfig.cache)

    expected = on(was, case.files)
    assert not expected.error, f"the case itself is broken on HIP {was}"
    for version in HIP_VERSIONS:
        result = on(version, fixed.files)
        # On an older HIP the fixed code need only work if the original did.
        if result != expected and version < was and on(version, case.files) != expected:
            continue
        assert result == expected, f"on HIP {version}: {result.error}"
