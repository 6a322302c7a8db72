"""The promises that every fix keeps, whatever the program: it is applied, it settles, and it breaks no build."""

import shlex
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from tests import toolchain
from tests.cases.building import Behaviour, execute

LIBRARIES = toolchain.ROOT / "fixtures/libraries"


@dataclass(frozen=True)
class Build:
    on: Callable[[str, dict[str, bytes]], Behaviour]
    versions: list[str]
    original: dict[str, bytes]
    meant: Behaviour

    def failures(self, fixed, *, may_be_wrong=False):
        """What `fixed` does on each version where that is not what was meant. The fix may not be the cause."""
        results = {version: self.on(version, fixed) for version in self.versions}
        failures = {version: result for version, result in results.items() if result != self.meant}
        for version, after in failures.items() if fixed != self.original else ():
            before = self.on(version, self.original)
            assert before != self.meant, f"the fix broke HIP {version}: {after.error[:3000] or after.printed}"
            is_masked = before.error and not after.error
            assert may_be_wrong or not is_masked, f"on HIP {version} an error became a wrong result: {after.printed}"
        return failures


def build(script, versions, original, store, *, flags="", hip5_flags="", arch="gfx90a", folder="."):
    """One way to build a program. What it prints on the first version is what it means."""

    def on(version, files):
        own = f"-w -idirafter {shlex.quote(str(LIBRARIES))} {flags} {hip5_flags if version < '6' else ''}"
        common = f"{' '.join(toolchain.hip_flags(version))} {own}"
        variables = {
            "CFLAGS": common,
            "FLAGS": f"-std=c++17 {common}",
            "HIP": f"{' '.join(toolchain.hip(version, arch))} {own}",
            "SDK": str(toolchain.headers(version)),
        }
        # Only those that it uses, so that a build without HIP is the same one on every version.
        used = [f"{name}={shlex.quote(value)}" for name, value in variables.items() if f"${name}" in script]
        result = execute("\n".join([*used, script]), files, store, folder)
        return result._replace(printed=" ".join(result.printed.split()))

    meant = on(versions[0], original)
    assert not meant.error, f"the program itself is broken on HIP {versions[0]}: {meant.error[:3000]}"
    return Build(on, versions, original, meant)


def fix_and_settle(project, *arguments):
    """Runs `check --fix`. Returns the files that it wrote, and the JSON report of what is left."""

    def report(*flags):
        done = project.check("--format", "json", *flags, *arguments)
        assert done.status in (0, 1), done.err
        return done.json

    def tally(items):
        return Counter((item["path"], item["rule"]) for item in items)

    before = report()
    changed = report("--fix")["changed"]
    left = report() if changed else before
    assert not (changed and report("--fix")["changed"]), "a second fix changed more"
    # One that was withheld is still reported, in some form.
    unsafe = [finding for finding in before["findings"] if finding["fix"] != "safe"]
    withheld = tally(left["findings"] + left["unresolved"]) - tally(unsafe + before["unresolved"])
    assert not withheld, "a fix that was called safe was not applied"
    return changed, left
