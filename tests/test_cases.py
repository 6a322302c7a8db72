"""Holds every case in fixtures/cases to the same invariants. Only the last three tests need a compiler."""

import re
from collections import Counter
from difflib import SequenceMatcher
from functools import cache
from itertools import pairwise
from pathlib import PurePath

import pytest

from tests.cases.building import behaviours
from tests.cases.case import CASES
from tests.cases.checking import check
from tests.cases.encodings import ENCODINGS
from tests.cases.spoiling import MISTAKES, rejected_lines, with_mistakes, without_fix
from tests.model.parsing import need_cxx_library
from tests.toolchain import HIP_VERSIONS

FIXING = [case for case in CASES if "fix" in case.marks.values()]
checked = cache(lambda case, *flags: check(case, case.files, *flags))


def each(cases):
    """One worker takes all the tests of a case, since they share its runs and builds."""
    grouped = [pytest.param(case, id=case.name, marks=pytest.mark.xdist_group(case.name)) for case in cases]
    return pytest.mark.parametrize("case", grouped)


@pytest.fixture
def reported(case):
    outcome = checked(case)
    undecided = {(entry.path, entry.line) for entry in outcome.entries if entry.mark == "unresolved"}
    if any(case.marks.get(place) not in ("unresolved", "may") for place in undecided):
        need_cxx_library()  # Without one, what depends on it is rightly unresolved.
    return outcome


@pytest.fixture
def fixed(case, reported):
    return checked(case, "--fix")


@pytest.fixture
def on(case, pytestconfig):
    return lambda version, files: behaviours(case, files, version, pytestconfig.cache)


@pytest.fixture
def meant(case, on):
    """What each build of the original does on the HIP that it was written for."""
    results = list(on(*case.settings["was"], case.files))
    assert results, "a case with a fix needs a program that shows it: add `run`, `device` or `c`"
    assert [result.error for result in results if result.error] == [], "the case itself is broken"
    return results


def differ(results, meant):
    return any(result != expected for result, expected in zip(results, meant, strict=True))


@each(CASES)
def test_report_matches_the_marks(case, reported):
    free = {place for place, mark in case.marks.items() if mark == "may"}
    said = {(entry.path, entry.line): entry.mark for entry in reported.entries}
    assert said | dict.fromkeys(free, "may") == case.marks
    for entry in reported.entries:
        assert entry.rule in case.rules
        assert 1 <= entry.column <= len(case.files[entry.path].splitlines()[entry.line - 1])
    assert reported.files == case.files


@each(CASES)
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
                is_beside_a_mark = {(path, start), (path, start + 1)} & editable
                directive = rb"include|ifndef|define|endif" if is_beside_a_mark else rb"include"
                assert re.fullmatch(rb"(\s*#\s*(%s)\b.*)*\s*" % directive, b"".join(lines[new_start:new_end]))
            elif change != "equal":
                assert {(path, index + 1) for index in range(start, end)} <= editable


@each(FIXING)
def test_every_safe_fix_is_applied(case, reported, fixed):
    """One that was withheld would still be reported, under some mark."""

    def tally(entries):
        return Counter((entry.path, entry.rule) for entry in entries)

    assert tally(fixed.entries) <= tally(entry for entry in reported.entries if entry.mark != "fix")


@each(CASES)
def test_fixes_converge(case, fixed):
    assert "fix" not in fixed.marks
    again = check(case, fixed.files, "--fix")
    assert again.files == fixed.files
    assert "fix" not in again.marks
    if "unsafe" in again.marks:
        assert not check(case, fixed.files, "--fix", "--unsafe-fixes").marks & {"fix", "unsafe"}


@each(CASES)
def test_encoding_makes_no_difference(case, reported, fixed):
    """The cases take the encodings in turn, which covers each rule's and each stage's share of them."""
    encoding = list(ENCODINGS.values())[CASES.index(case) % len(ENCODINGS)]
    saved = {path: encoding.save(text) for path, text in case.files.items()}
    moved = [entry._replace(line=entry.line + encoding.added_lines) for entry in reported.entries]
    assert check(case, saved).entries == moved
    if "fix" in reported.marks:
        edited = check(case, saved, "--fix").files
        assert edited.keys() == fixed.files.keys()
        for path in saved:
            assert encoding.restore(edited[path]) == fixed.files[path]


@each(FIXING)
def test_fixed_code_behaves_as_the_original_did(case, fixed, on, meant):
    [was] = case.settings["was"]
    oldest = dict(pairwise(case.settings["args"])).get("--min-hip", "")
    for version in (version for version in HIP_VERSIONS if version >= oldest):
        results = list(on(version, fixed.files))
        # On an older HIP the fixed code need only work if the original did.
        if results != meant and version < was and differ(on(version, case.files), meant):
            continue
        assert results == meant, f"on HIP {version}: {''.join(result.error for result in results)[:3000]}"


@each(FIXING)
def test_the_programs_notice_any_one_fix_left_out(case, fixed, on, meant):
    assert case.claims, "`unshown` excuses every fix"
    newest = HIP_VERSIONS[-1]
    # One build of the original settles each line that no longer compiles. The others take a build each.
    rejected = rejected_lines("".join(result.error for result in on(newest, case.files)))
    spoilt = {place: without_fix(case, fixed.files, *place) for place in case.claims if place not in rejected}
    unnoticed = [case.quote(*place) for place, files in spoilt.items() if not differ(on(newest, files), meant)]
    assert not unnoticed, "\n".join(["no program depends on these fixes:", *unnoticed])


@each([case for case in FIXING if MISTAKES.keys() & case.rules])
def test_the_programs_notice_wrong_fixes(case, on, meant):
    for rule in MISTAKES.keys() & case.rules:
        assert differ(on(*case.settings["was"], with_mistakes(case, rule)), meant), (
            f"no program shows a value of {rule}"
        )
