"""Every row of the change tables is found, and is held against each set of real headers that has its library.

HIPCOMPAT_HEADER_SETS names a folder of further sets, each as X.Y/include and perhaps X.Y/libraries.
"""

import os
import re
import shutil
import sys
import tomllib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest

import hipcompat
from hipcompat.cli import main
from hipcompat.codemod.rules import RULES
from hipcompat.hip import MODEL, changes
from hipcompat.hip.versions import Version
from tests import toolchain
from tests.changes.examples import ANY, HEADERS, TABLES, example
from tests.files import write_files

ROWS = [row for row in changes.all_rows() if row.kind != "behaviour"]
FILES = {row: f"row{number}{example(row)[0]}" for number, row in enumerate(ROWS)}
MORE_SETS = os.environ.get("HIPCOMPAT_HEADER_SETS")


class HeaderSet(NamedTuple):
    version: Version
    folders: tuple[Path, ...]
    """Its own. `flags` may lend it others."""
    flags: tuple[str, ...]

    def has(self, header):
        return any((folder / header).exists() for folder in self.folders)

    def holds(self, row):
        needed = re.findall(r"#include <(.*)>", example(row)[1]) if row.kind != "moved" else [HEADERS[row.library]]
        needed += ["hip/amd_detail/amd_hip_bf16.h"] if "hip/hip_bf16.h" in needed else []  # 5.6 has the stub alone
        return row.kind not in ("build", "rtc") and all(header and self.has(header) for header in needed)


def header_sets():
    for name in toolchain.HIP_VERSIONS:
        folders = (toolchain.headers(name), *([toolchain.headers("rocm-5.3")] if name == "5.2" else []))
        yield HeaderSet(Version.parse(name), folders, (*toolchain.hip_flags(name), f"-isystem{folders[-1]}"))
    for folder in sorted(Path(MORE_SETS).glob("*.*")) if MORE_SETS else ():
        own = (folder / "include", folder / "libraries")
        lent = [f"-isystem{each}" for each in (*own, Path(MORE_SETS, "6.2/libraries"))]
        yield HeaderSet(Version.parse(folder.name.replace("x", "14")), own, ("-D__HIP_PLATFORM_AMD__", *lent))


def failing(folder, header_set, rows):
    """Those of the rows whose example does not compile. They are compiled as one, but for C and missing headers."""
    clang = [toolchain.program(toolchain.CLANG), "-fsyntax-only", "-w", "-ferror-limit=0", *header_set.flags]
    as_hip = ["-std=c++17", "-nogpulib", "-nogpuinc", "-include", "__clang_hip_runtime_wrapper.h", "--cuda-host-only"]
    lost = set()
    for row in (row for row in rows if row.kind == "moved"):
        names = re.findall(r"#include <(.*)>", (folder / FILES[row]).read_text())
        lost |= set() if any(map(header_set.has, names)) else {row}
    errors = ""
    rows = [row for row in rows if "_detail/" not in row.name]  # these do not stand alone
    for ending, language in ((".hip", [*as_hip, "-x", "hip"]), (".c", ["-x", "c"])):
        names = [FILES[row] for row in rows if row not in lost and FILES[row].endswith(ending)]
        text = (f"#include <hip/hip_runtime.h>\n{ANY}" if ending == ".hip" else "") + "".join(
            f'#include "{name}"\n' for name in names
        )
        errors += toolchain.attempt([*clang, *language, "-"], input=text, cwd=folder).stderr if names else ""
    assert "fatal error" not in errors, errors[-2000:]
    blamed = re.findall(r"(?m)^\./(row\d+\.\w+):\d+:\d+: (?:error|note: previous)", errors)
    return lost | {row for row in rows if FILES[row] in blamed}


class Ported(NamedTuple):
    before: Path
    after: Path
    report: hipcompat.Report

    def fixes(self, row):
        found = (*self.report.findings, *self.report.fixed)
        return {each.fix for each in found if os.path.basename(each.path) == FILES[row]}


@pytest.fixture(scope="module")
def ported(tmp_path_factory):
    before, after = tmp_path_factory.mktemp("before"), tmp_path_factory.mktemp("after")
    for folder in (before, after):
        write_files(folder, {FILES[row]: example(row)[1] for row in ROWS} | {"hipcompat.toml": ""})
    return Ported(before, after, hipcompat.fix(after, hipcompat.Settings(jobs=1)))


def test_the_quick_reader_agrees_with_toml():
    parsed = [
        (table["library"], kind, name, fields)
        for table in TABLES
        for kind, rows in table.items()
        if isinstance(rows, dict)
        for name, fields in rows.items()
    ]
    assert [(row.library, row.kind, row.name, row.fields) for row in changes.all_rows()] == parsed


def test_rule_tells_of_every_row(capsys):
    for row in changes.all_rows():
        assert main(["rule", row.name.partition("(")[0]]) == 0
        assert f"{row.name} ({row.library})\n    Since HIP {row.since}: " in capsys.readouterr().out
        assert row.fields.get("rule", "api-name") in RULES


def test_every_row_is_found_and_holds_against_headers(ported):
    """One test, so that parallel workers do not each port and compile all the examples."""
    built_before, broke, wrong = set(), set(), {}
    for header_set in header_sets():
        rows = [row for row in ROWS if header_set.holds(row)]
        fixed = [row for row in rows if ported.fixes(row) == {"safe"}]
        old, new = failing(ported.before, header_set, rows), failing(ported.after, header_set, fixed)
        for row in rows:
            has_changed = header_set.version >= row.since
            (broke if has_changed else built_before).update([row] if has_changed == (row in old) else [])
            if row in new and (has_changed or row not in old):
                wrong[row.name] = f"its fix fails on {header_set.version}"
    assert [row.name for row in ROWS if not ported.fixes(row)] == [], "these were not found"
    unchecked = [row for row in ROWS if not row.is_checked and row.kind != "moved"]  # those keep the old include
    assert [row.name for row in unchecked if "safe" in ported.fixes(row)] == []
    assert wrong == {}
    if MORE_SETS:
        assert [row.name for row in ROWS if row.is_checked and row not in built_before & broke] == []
    assert len(built_before & broke) >= 40, "the examples no longer build, or no longer break"


def test_the_script_derives_the_runtime_table():
    """From the oldest set to 6.2 it finds these rows, and no others."""
    sets = [toolchain.headers(name) for name in ("5.2", "6.2")]
    script = [sys.executable, toolchain.ROOT / "scripts/derive-changes", *sets, "--since", "6.0"]
    derived = {name: fields for rows in tomllib.loads(toolchain.run(script)).values() for name, fields in rows.items()}
    table = {row.name: row for row in changes.all_rows() if row.library == "HIP" and row.kind != "behaviour"}
    from_c = ("moved", "relocated", "renamed", "removed", "field", "renumbered")
    expected = {name for name, row in table.items() if row.kind in from_c and row.since == Version(6)}
    assert expected - derived.keys() == {"hipArray::flags", "hipMemoryType::hipMemoryTypeManaged"}  # 5.2 had neither
    for name, fields in derived.items():
        assert name in table
        assert all(table[name].fields[key] == fields[key] for key in fields.keys() & {"to", "was", "now"})


def test_a_new_rename_is_one_row(tmp_path):
    """In a copy of the package, so that nothing but the table differs."""
    package = shutil.copytree(Path(hipcompat.__file__).parent, tmp_path / "copy/hipcompat")
    table = package / "hip/changes/rccl.toml"
    table.write_text(
        table.read_text().replace("[renamed]\n", '[renamed]\nncclOld = { since = "7.3", to = "ncclNew" }\n')
    )
    shutil.copytree(toolchain.ROOT / "templates", package / "templates", dirs_exist_ok=True)
    write_files(tmp_path / "project", {"a.cpp": "#include <hip/hip_runtime_api.h>\nint n = ncclOld;\n"})
    options = {"cwd": tmp_path / "project", "env": os.environ | {"PYTHONPATH": str(package.parent)}}
    toolchain.run([sys.executable, "-m", "hipcompat", "check", "--fix"], **options)
    for minor, name in ((2, "ncclOld"), (3, "ncclNew")):
        flags = ["-DHIP_VERSION_MAJOR=7", f"-DHIP_VERSION_MINOR={minor}", f"-I{MODEL}", f"-D{name}=1"]
        toolchain.run([*toolchain.host_cxx(), *flags, "-fsyntax-only", "a.cpp"], **options)


def test_the_docs_count_the_rows():
    def line(name, rows):
        states = Counter("note" if row.kind == "behaviour" else row.is_checked for row in rows)
        return f"| {name} | {states[True]} | {states[False]} | {states['note']} |"

    rows = changes.all_rows()
    lines = [line(library, [row for row in rows if row.library == library]) for library in HEADERS]
    table = "\n".join([*lines, line("**All**", rows)])
    assert table in (toolchain.ROOT / "docs/changes.md").read_text(), f"docs/changes.md should have:\n{table}"
