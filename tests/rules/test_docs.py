"""docs/rules.md, the registry and the rules themselves tell the same story."""

import re

import pytest

import hipcompat
from hipcompat.codemod.rules import RULES
from tests.toolchain import ROOT

PAGE = (ROOT / "docs/rules.md").read_text()
SECTIONS = dict(re.findall(r"(?ms)^## ([a-z-]+)\n(.*?)(?=^## |\Z)", PAGE))
ROWS = re.findall(r"(?m)^\| \[`([a-z-]+)`\]\(#\1\) \| ([\d.]+) \|.*\| (.*) \|$", PAGE)
HIP = "#include <hip/hip_runtime.h>\n"

each_rule = pytest.mark.parametrize("rule", RULES.values(), ids=list(RULES))


def test_the_page_lists_every_rule():
    assert [(name, since) for name, since, _ in ROWS] == [(rule.name, str(rule.since)) for rule in RULES.values()]
    assert list(SECTIONS) == list(RULES)


@each_rule
def test_the_page_shows_the_rules_own_example(rule):
    lines = re.search(r"(?s)```diff\n(.*?)\n```", SECTIONS[rule.name])[1].split("\n")
    before, after = ("\n".join(line[1:] for line in lines if line[0] != other) for other in "+-")
    assert (before, after) == (rule.before, rule.after)


@each_rule
def test_before_is_flagged_and_its_fix_gives_after(rule, project):
    promised = {name: fix for name, _, fix in ROWS}[rule.name].replace(";", " ").split()[0]
    settings = hipcompat.Settings(select=(rule.name,), jobs=1)
    name, head = ("CMakeLists.txt", "") if rule.name == "build-file" else ("example.hip", HIP)
    project.write({name: f"{head}{rule.before}\n"})
    assert [finding.fix or "none" for finding in hipcompat.check(settings=settings).findings] == [promised]

    fixed = project.fixed(rule.name, {}, unsafe_fixes=True)[name]
    expected = f"{head}{rule.before if promised == 'none' else rule.after}\n"
    assert expected in (fixed, fixed.replace('#include "hipcompat_support.h"\n', ""))

    project.write({name: f"{head}{rule.after}\n"})
    assert not hipcompat.check(settings=settings).findings
