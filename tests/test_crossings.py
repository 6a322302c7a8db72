"""Crosses kinds of site with kinds of surrounding and of build. HIPCOMPAT_SEEDS=630 tries every triple."""

import os

import pytest

from tests.cases.crossing import SITES, crossing
from tests.cases.promises import build, fix_and_settle
from tests.command.workspace import project

__all__ = ["project"]

# The build tools of HIP 5 pass the old platform macro beside the new one.
FLAGS = {"flags": "-DWITH_SITES", "hip5_flags": "-D__HIP_PLATFORM_HCC__"}
SEEDS = range(int(os.environ.get("HIPCOMPAT_SEEDS", len(SITES))))


@pytest.mark.parametrize("seed", SEEDS, ids=lambda seed: f"{seed}/{crossing(seed).name}")
def test_what_built_still_builds_and_prints_the_same(seed, project, pytestconfig):
    example = crossing(seed)
    project.write(example.files)
    versions = [min(site.was for site, _ in example.sites), "7.1"]
    builds = [build(text, versions, project.files(), pytestconfig.cache, **FLAGS) for text in example.scripts]

    changed, left = fix_and_settle(project)
    # These two change a value without an error, which shows once the other sites are mended.
    may_be_wrong = any(
        item["rule"] in ("vec-splat", "platform-macro") for item in left["findings"] + left["unresolved"]
    )
    failures = [failure for each in builds if (failure := each.failures(project.files(), may_be_wrong=may_be_wrong))]
    is_told = left["findings"] or left["unresolved"] or left.get("unchecked")
    assert is_told or not failures, "a newer HIP fails or differs, and nothing is said"
    assert is_told or changed, "no site was seen"
