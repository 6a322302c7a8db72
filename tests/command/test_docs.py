"""The README and the manual say what is so."""

import json
import re
import shlex
import shutil

import pytest
import yaml

import hipcompat
from hipcompat import cli, config
from hipcompat.codemod.project import kinds, tree
from hipcompat.codemod.rules import RULES
from hipcompat.frontend import workers
from hipcompat.version import VERSION
from tests.command.workspace import RUNTIME, SITE, UNRESOLVED
from tests.toolchain import ROOT

PAGES = {
    name: (ROOT / name).read_text(encoding="utf-8")
    for name in ("README.md", "CHANGELOG.md", "docs/command-line.md", "docs/hook-and-ci.md", "docs/adopting.md")
}
MANUAL = PAGES["docs/command-line.md"]
HOOKS = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_bytes())


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def section(title):
    return re.search(rf"\n## {title}\n(.*?)\n##", MANUAL, re.DOTALL)[1]


def first_cells(text):
    return " ".join(re.findall(r"(?m)^\| (`.*?) \|", text))


@pytest.fixture
def demo(project):
    shutil.copytree(ROOT / "fixtures/demo", project.root, dirs_exist_ok=True)
    return project


def test_the_readmes_before_and_after_is_real(demo):
    [shown] = blocks(PAGES["README.md"], "diff")
    assert set(shown.splitlines()) <= set(demo.check("--diff").out.splitlines())


def test_the_readmes_commands_run_in_order(demo):
    commands = [shlex.split(line, comments=True) for line in re.findall(r"(?m)^hipcompat .*#.*", PAGES["README.md"])]
    *quick, verify = (words[1:] for words in commands)
    assert [demo.run(*words).status for words in quick] == [1, 1, 0, 0, 0, 0]
    assert demo.run(*verify, "--only", "hneg").status == 0


@pytest.mark.parametrize("command", ["check", "generate"])
def test_every_flag_is_listed(command):
    flags = {flag for action in cli.parser_for(command)._actions for flag in action.option_strings}
    assert set(re.findall(r"`(-[\w-]+)", first_cells(section(command)))) == flags - {"-h", "--help"}


def test_every_key_command_rule_and_name_is_listed():
    types = {"list": list, "string": str, "boolean": bool, "table": dict}
    rows = re.findall(r"(?m)^\| `(.*?)` \| (\w+) \|", section("Configuration"))
    assert {key: types[kind] for key, kind in rows} == {key: kind for key, (kind, _) in config.KEYS.items()}
    assert all(f"`hipcompat {command}`" in MANUAL for command in cli.COMMANDS)
    assert all(f"`{name}`" in MANUAL for name in hipcompat.__all__ if getattr(hipcompat, name))
    assert all(f"`{rule}`" in PAGES["CHANGELOG.md"] for rule in RULES)
    assert f"## {VERSION}\n" in PAGES["CHANGELOG.md"]


def test_the_limits_and_extensions_are_the_real_ones():
    assert f"| {tree.LARGEST_FILE >> 20} MB a file |" in MANUAL
    assert f"| {workers.SECONDS} s and {workers.MEMORY >> 20} MB a parse |" in MANUAL
    assert set(re.search(r"A folder yields \| `(.*?)`", MANUAL)[1].split()) == kinds.SOURCES | kinds.HEADERS


@pytest.mark.parametrize("example", [block for page in PAGES.values() for block in blocks(page, "toml")])
def test_each_configuration_ports_the_demo(demo, example):
    demo.write({"hipcompat.toml": example})
    assert demo.check("--fix").status == 0
    assert "ACME_HIPVEC_ACCESS" in demo.text("src/brighten.hip")


def test_the_json_example(project):
    project.write({"a.hip": SITE, "b.hip": UNRESOLVED, "c.h": "int x;".encode("utf-16")})
    printed = re.sub(r'("(message|reason)": )".*"', r'\1"..."', project.check("--format=json").out)
    assert [json.loads(printed)] == list(map(json.loads, blocks(MANUAL, "json")))


def test_the_suppression_example(project):
    [example] = blocks(PAGES["docs/adopting.md"], "cpp")
    code = f"{RUNTIME}void f(float4 v) {{\n{example}}}\n"
    project.write({"silenced.hip": code, "plain.hip": code.replace("hipcompat:", "")})
    assert project.flagged() == ["plain.hip"] * (example.count(".data") + 1)
    assert "warning" not in project.check().err


def test_the_baseline_example(project):
    project.write({"a.hip": SITE})
    project.check("--write-baseline")
    assert [project.text("hipcompat-baseline.json")] == blocks(PAGES["docs/adopting.md"], "json")


def test_the_python_example(demo):
    exec(*blocks(MANUAL, "python"))
    printed = demo.capture.readouterr().out.decode()
    assert "src/brighten.hip 11 vec-data safe\n" in printed
    assert "'include/glow/acme_support.h'" in printed
    assert "compat/hipcompat_endian.h" in demo.files()


def test_the_hooks_and_the_ci_steps(demo):
    page = PAGES["docs/hook-and-ci.md"]
    assert re.findall(r"(?m)^\| `(.*?)` \| `(.*?)` \|", page) == [(hook["id"], hook["entry"]) for hook in HOOKS]
    steps = [step.get("run", "") for block in blocks(page, "yaml")[1:] for step in yaml.safe_load(block)]
    commands = [step.partition(">")[0].split()[1:] for step in steps if step.startswith("hipcompat ")]
    assert [demo.run(*words).status for words in commands] == [1, 1]


def test_the_hooks_take_the_files_that_a_folder_yields():
    names = [f"a{extension}" for extension in kinds.SOURCES | kinds.HEADERS]
    names += ["CMakeLists.txt", "Makefile", "makefile.am", "GNUmakefile", "a.cmake", "a.mk", "a.mak", "a.make"]
    names += ["a.txt", "a.cl", "a.py", "hip", "MyMakefile", "Makefile.d/a"]
    for name in (form for base in names for form in (base, f"d.h/{base}", f"{base}.in", f"{base}~", base.upper())):
        is_checked = kinds.is_code(name) or kinds.is_build_file(name)
        assert [bool(re.search(hook["files"], name)) for hook in HOOKS[:2]] == [is_checked] * 2, name


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", PAGES[name]):
        path = (ROOT / name).parent / target if target else ROOT / name
        assert path.exists(), target
        if anchor:
            assert re.search(rf"(?im)^#+ {anchor.replace('-', '.')}$", path.read_text(encoding="utf-8")), anchor
