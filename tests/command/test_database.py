"""compile_commands.json."""

import json
import os
import re
import shlex

import pytest
from clang import cindex

from hipcompat.codemod.project import database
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
    lists = "project(a CXX)\nstring(CONCAT T float 4)\nadd_library(a a.cpp)\n"
    lists += 'target_compile_definitions(a PRIVATE CHOSEN=${T} [[S="a b"]])\n'
    project.write({"CMakeLists.txt": lists, "a.cpp": '#include "my lib/a.h"\n', "my lib/a.h": CHOSEN})
    compiler = f"-DCMAKE_CXX_COMPILER={toolchain.program(toolchain.GCC)}"
    toolchain.run([toolchain.program("cmake"), "-B", tmp_path / "out", compiler, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"])
    assert project.flagged("my lib") == []
    assert project.flagged("my lib", "-p", "../out/compile_commands.json") == ["my lib/a.h"]
    assert "from compile_commands.json, as for a.cpp" in project.check("my lib", "-vp", "../out").err


def test_one_from_another_machine_is_not_passed_over_in_silence(project):
    project.write({"a.hip": "", "compile_commands.json": json.dumps([ENTRY | {"directory": "/elsewhere/build"}])})
    assert "names no file of this project" in project.check("-p", ".").err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "Expecting value: line 1 column 1"),
        ("{}", "it must be a list"),
        (json.dumps([ENTRY, {"file": "a.hip"}]), 'entry 2 needs "directory", "file"'),
    ],
)
def test_a_bad_one_is_named_with_the_cause(project, content, cause):
    project.write({"a.hip": CHOSEN, "build/compile_commands.json": content})
    done = project.check()
    assert done.status == 2
    assert "compile_commands.json" in done.err
    assert cause in done.err
    assert "internal error" not in done.err


def entries(*commands, file="a.hip"):
    listed = [{"directory": ".", "file": file, "command": f"{command} -c {file}"} for command in commands]
    return {"compile_commands.json": json.dumps(listed)}


def read(project):
    return database.read(str(project.root), None)


def ways(project, *commands, file="a.hip"):
    project.write({file: ""} | entries(*commands, file=file))
    return read(project).flags(str(project.root / file))


def clang(*words):
    return toolchain.attempt([toolchain.program(toolchain.CLANG), "-w", "-E", *words], input="")


def macros(printed):
    """Of the macros that these tests define, whose names have one letter."""
    return set(re.findall(r"(?m)^#define ([A-Z]\b.*)", printed))


def spelled(flags):
    return {define.replace("=", " ", 1) if "=" in define else f"{define} 1" for define in flags.defines}


@pytest.mark.parametrize(
    "line",
    [
        "-DA -UA -UB -DB -D C=1 -DC=2 --define-macro=D --define-macro E=5 '-DF(x)=x' -UF",
        "-Wp,-DA=1,-DB -UA -Xclang -DC -UC -Xpreprocessor -D -Xpreprocessor D",
        r"""-DS=\"a\" "-DT=a b" '-DU=a\b'""",
        "-Xlinker -DA -MT -DB -MD -DC",
        "-DA @sub/outer.rsp -DC=last",
    ],
)
def test_macros_are_clangs(project, line):
    project.write({"sub/outer.rsp": "-UA\r\n'-DB=a\\b c' -DC=first @inner.rsp", "sub/inner.rsp": "-DX"})
    project.write({"inner.rsp": '-D\n"D=\\"d\\""'.encode("utf-16")})
    [flags] = ways(project, f"c++ {line}", file="a.cpp")
    assert spelled(flags) == macros(clang("-dM", *shlex.split(line), "a.cpp").stdout) != set()


@pytest.mark.parametrize("line", ["-DA -DB=it's -DC", '-DA "-DB=b c', r"""-DA='a\b'"\c\""d\ e '' -DB"""])
def test_a_command_is_split_as_clang_splits_it(project, line):
    [flags] = ways(project, f"cc {line}")
    [command] = cindex.CompilationDatabase.fromDirectory(".").getAllCompileCommands()
    assert flags.defines == tuple(word[2:] for word in command.arguments if word.startswith("-D"))


@pytest.mark.parametrize(
    "line",
    [
        "-iprefix ./ -iwithprefixbefore j -iwithprefix q -cxx-isystem s -Ii",
        "-isystem s -Ii -iquote q --include-directory=j",
        "-Is -Ii -I./i -idirafter j -Ij -isystem s -iquotes",
    ],
)
def test_folders_are_searched_in_clangs_order(project, line):
    project.write({f"{folder}/a.h": "" for folder in "qijs"})
    [flags] = ways(project, f"c++ {line}", file="a.cpp")
    _, quoted, angled = clang("-v", "-nostdinc", *line.split(), "a.cpp").stderr.split("search starts here:")
    for folders, printed in ((flags.quote_dirs, quoted), (flags.include_dirs, angled)):
        assert list(folders) == [os.path.abspath(name) for name in re.findall(r"(?m)^ (\S+)$", printed)]


def test_each_pass_has_the_macros_that_clang_gives_it(project):
    line = "-DA -Xarch_host -DH -Xarch_device -DD -Xarch_device -UA"
    host, device = ways(project, f"hipcc {line}")
    for flags, only in ((host, "--cuda-host-only"), (device, "--cuda-device-only")):
        assert spelled(flags) == macros(clang("-dM", "-nogpuinc", "-nogpulib", only, *line.split(), "a.hip").stdout)
    assert (host.undefines, device.undefines) == ((), ("A",))


def test_each_distinct_entry_and_chip_counts_once(project):
    found = ways(project, "hipcc -DA -O2", "hipcc -DA -g -Xarch_device -O3", "hipcc -DB -Xarch_gfx90a -DC")
    assert [flags.defines for flags in found] == [("A",), ("B",), ("B", "C")]
    assert {flags.origin for flags in found} == {"from compile_commands.json"}
    assert read(project).flags(str(project.root / "other.hip")) == ()


def test_forced_includes_are_found_and_those_for_macros_come_first(project):
    project.write({"q/pre.h": "", "macros.h": ""})
    line = "-iquote q -Xclang -include-pch -Xclang x.pch -Xclang -include -Xclang pre.h -include hip/hip_runtime.h"
    [flags] = ways(project, f"ccache c++ {line} -imacros macros.h -std=c++11 -std=gnu++2a")
    assert flags.forced_includes == (os.path.abspath("macros.h"), "hip/hip_runtime.h", os.path.abspath("q/pre.h"))
    assert flags.standard == "20"


def test_nvccs_spellings(project):
    project.write({"one.rsp": "-Ii,j", "two.rsp": "-optf=three.rsp", "three.rsp": "-isystem=s"})
    line = r"""-Xcompiler=-DA -Xcompiler -DB,-DC --compiler-options '-DD -DE' '-DF,G=a\,b' -Xptxas -DX --std c++14"""
    [flags] = ways(project, f"nvcc {line} --options-file one.rsp,two.rsp", file="a.cu")
    assert sorted(flags.defines) == [*"ABCDEF", "G=a,b"]
    assert (flags.include_dirs, flags.standard) == (tuple(map(os.path.abspath, "ijs")), "14")


@pytest.mark.parametrize(
    ("command", "file", "language"),
    [
        ("ccache /opt/rocm/bin/hipcc", "a.cpp", "hip"),
        ("hipcc", "a.cu", "hip"),
        ("hipcc", "a.c", None),
        ("hipcc -x c++", "a.cpp", "c++"),
        ("clang++ -xhip -mllvm -x86-asm-syntax=intel", "a.cpp", "hip"),
        ("clang++ -x hip -x none", "a.cpp", None),
        ("clang++ a.cpp -x hip", "a.cpp", None),
        ("nvcc", "a.cu", "cuda"),
        ("nvcc", "a.cpp", None),
        ("nvcc a.cpp -x cu", "a.cpp", "cuda"),
        ("g++", "a.cpp", None),
        ("gcc -x c", "a.cpp", "c"),
    ],
)
def test_the_language_comes_from_the_flag_or_the_compiler(project, command, file, language):
    assert [flags.language for flags in ways(project, command, file=file)] == [language]


def test_a_file_that_only_includes_sources_is_a_unity_file(project):
    project.write({"src/a.hip": "", "b.hip": "", "all.hip": '// All.\n#include <a.hip>\n// #include "b.hip"\n'})
    project.write(entries("hipcc -Isrc", file="all.hip"))
    assert sorted(map(os.path.relpath, read(project).files)) == ["all.hip", "src/a.hip"]
    project.write({"all.hip": "using T = int;\n#include <a.hip>\n"})
    assert list(map(os.path.relpath, read(project).files)) == ["all.hip"]


def test_cmakes_unity_build_gives_its_sources_their_flags(project):
    lists = "project(a CXX)\nadd_library(a a.cpp b.cpp)\ntarget_compile_definitions(a PRIVATE CHOSEN=float4)\n"
    project.write({"CMakeLists.txt": lists, "a.cpp": CHOSEN, "b.cpp": "", ".gitignore": "build\n"})
    options = ["-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_UNIQUE_ID=ID", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    compiler = f"-DCMAKE_CXX_COMPILER={toolchain.program(toolchain.GCC)}"
    toolchain.run([toolchain.program("cmake"), "-B", "build", compiler, *options])
    assert project.flagged("a.cpp") == ["a.cpp"]
    assert read(project).notes() == []


VECTOR, ROW = "#define CHOSEN float4\n", "#define CHOSEN Row\n"
INCLUDED = {"vector/chosen.h": VECTOR, "row/chosen.h": ROW}
HIDING_PLACES = {
    "second entry": (["hipcc -DCHOSEN=Row", "hipcc -DCHOSEN=float4"], "", {}),
    "response file": (["hipcc -DCHOSEN=Row @a.rsp"], "", {"a.rsp": "@b.rsp", "b.rsp": "-DCHOSEN=float4"}),
    "options file": (["hipcc -DCHOSEN=Row --options-file a.rsp"], "", {"a.rsp": "-DCHOSEN=float4"}),
    "imacros": (["hipcc -imacros vector/chosen.h"], "", INCLUDED),
    "Xcompiler joined": (["hipcc -Xcompiler=-DCHOSEN=float4"], "", {}),
    "Xcompiler list": (["hipcc -Xcompiler -DOTHER,-DCHOSEN=float4"], "", {}),
    "device pass": (["hipcc -Xarch_device -DCHOSEN=float4 -Xarch_host -DCHOSEN=Row"], "", {}),
    "host pass": (["hipcc -Xarch_host -DCHOSEN=float4 -Xarch_device -DCHOSEN=Row"], "", {}),
    "iquote and angles": (["hipcc -iquote row -I vector"], "#include <chosen.h>\n", INCLUDED),
    "iquote and quotes": (["hipcc -I row -iquote vector"], '#include "chosen.h"\n', INCLUDED),
    "I and isystem": (["hipcc -I row -I vector -isystem row"], "#include <chosen.h>\n", INCLUDED),
    "apostrophe": (["hipcc -DCHOSEN=float4 -o it's.o"], "", {}),
}


@pytest.mark.parametrize(("commands", "include", "files"), HIDING_PLACES.values(), ids=HIDING_PLACES)
def test_a_site_is_found_wherever_the_command_says_what_its_type_is(project, commands, include, files):
    project.write({"a.hip": f"struct Row {{ float data[4]; }};\n{include}{CHOSEN}"} | files | entries(*commands))
    assert project.flagged() == ["a.hip"]


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ("@absent.rsp", "the response file absent.rsp cannot be read"),
        ("@pipe", "the response file pipe cannot be read"),
        ("@again.rsp", "its response files name one another without end"),
        ("-DOWNER=O'Brien", "a quote is not closed"),
        ("-I\0", "it holds a NUL"),
    ],
)
def test_a_command_that_cannot_be_read_is_named_and_the_run_goes_on(project, words, problem):
    os.mkfifo("pipe")
    source = RUNTIME + "float first(float4 v) { return v.data[0]; }\n"
    project.write({"a.hip": source, "again.rsp": "@again.rsp @again.rsp"} | entries(f"hipcc {words}"))
    done = project.check()
    assert done.status == 1
    assert f"only some of the flags for a.hip: {problem}" in done.err


def test_the_choice_among_several_is_told(project):
    project.write({"a.hip": CHOSEN, "build/compile_commands.json": json.dumps([ENTRY])})
    os.symlink("build/compile_commands.json", "compile_commands.json")
    assert read(project).notes() == []
    project.write({"build-cuda/compile_commands.json": json.dumps([ENTRY])})
    told = "from build/compile_commands.json, not build-cuda/compile_commands.json: choose another with -p"
    assert told in project.check().err
    assert "choose another" not in project.check("-p", "build-cuda").err


def test_a_stale_one_is_told(project):
    generated = ENTRY | {"file": "not_yet_generated.hip"}
    project.write(
        {"a.hip": CHOSEN, "CMakeLists.txt": "", "build/compile_commands.json": json.dumps([ENTRY, generated])}
    )
    assert "stale" not in project.check().err
    os.utime("build/compile_commands.json", (0, 0))
    assert "is stale, as CMakeLists.txt is newer" in project.check().err
    os.rename("a.hip", "b.hip")
    assert "is stale, as a.hip no longer exists" in project.check().err


def test_without_one_nothing_is_compiled_or_said(project):
    empty = read(project)
    assert (list(empty.files), empty.flags(str(project.root / "a.hip")), empty.notes()) == ([], (), [])
