"""compile_commands.json."""

import json

import pytest

from hipcompat.codemod.project.database import Command
from tests import toolchain
from tests.command.workspace import RUNTIME

CHOSEN = RUNTIME + "float first(CHOSEN v) { return v.data[0]; }\n"
ENTRY = {"directory": ".", "file": "../a.hip", "command": "hipcc -DCHOSEN=float4 -c ../a.hip"}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([ENTRY]),
        json.dumps([ENTRY | {"command": "hipcc", "arguments": ["hipcc", "-D", "CHOSEN=float4"]}]),
        json.dumps([ENTRY], indent=1).replace("\n", "\r\n").encode("utf-8-sig"),
        json.dumps([ENTRY]).encode("utf-16"),
        json.dumps([ENTRY | {"output": "café.o"}], ensure_ascii=False).encode("latin-1"),
        f"[\n{json.dumps(ENTRY)},\n]\n",
    ],
)
def test_it_is_found_and_read_however_it_was_saved(project, content):
    project.write({"a.hip": CHOSEN, "build/compile_commands.json": content})
    assert project.flagged() == ["a.hip"]


def test_cmakes_own_gives_a_header_the_flags_of_its_includer(project, tmp_path):
    lists = 'project(a CXX)\nadd_library(a a.cpp)\ntarget_compile_definitions(a PRIVATE CHOSEN=float4 [[S="a b"]])\n'
    project.write({"CMakeLists.txt": lists, "a.cpp": '#include "my lib/a.h"\n', "my lib/a.h": CHOSEN})
    compiler = f"-DCMAKE_CXX_COMPILER={toolchain.program(toolchain.GCC)}"
    toolchain.run([toolchain.program("cmake"), "-B", tmp_path / "out", compiler, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"])
    assert project.flagged("my lib") == []
    assert project.flagged("my lib", "-p", "../out/compile_commands.json") == ["my lib/a.h"]
    assert "from compile_commands.json, as for a.cpp" in project.check("my lib", "-vp", "../out").err


def test_one_from_another_machine_is_not_passed_over_in_silence(project):
    project.write({"a.hip": "", "compile_commands.json": json.dumps([ENTRY | {"directory": "/elsewhere/build"}])})
    assert "names no file of this project" in project.check("-p", ".").err


def test_flags_mean_what_they_do_to_a_compiler(project):
    project.write({"i/pre.h": ""})
    line = (
        "ccache c++ -isystem s -Ii -iquote q --include-directory=j -isystem=t -std=gnu++20 -DA -UA -Wp,-DB=1,-DC"
        ' -DS=\\"a\\" "-DT=a b" -Xclang -include-pch -Xclang x.pch -Xclang -include -Xclang pre.h'
    )
    flags = Command(str(project.root), line).flags("")
    assert flags.include_dirs == tuple(str(project.root / name) for name in "qijst")
    assert flags.defines == ("B=1", "C", 'S="a"', "T=a b")
    assert (flags.forced_includes, flags.standard) == ((str(project.root / "i/pre.h"),), "20")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "Expecting value: line 1 column 1"),
        ("{}", "it must be a list"),
        (json.dumps([ENTRY, {"file": "a.hip"}]), 'entry 2 needs "directory", "file"'),
        (json.dumps([ENTRY | {"command": "cc -I\0"}]), "entry 1 holds a NUL"),
        (json.dumps([ENTRY | {"command": 'cc "'}]), "No closing quotation"),
    ],
)
def test_a_bad_one_is_named_with_the_cause(project, content, cause):
    project.write({"a.hip": CHOSEN, "build/compile_commands.json": content})
    done = project.check()
    assert done.status == 2
    assert "compile_commands.json" in done.err
    assert cause in done.err
    assert "internal error" not in done.err
