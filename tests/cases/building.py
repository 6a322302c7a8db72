"""Compiles and runs a project's programs against a real HIP."""

import hashlib
import re
import shlex
from functools import cache
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests import toolchain
from tests.files import write_files

_COMPILER = re.compile(r"(?<![\w.+-])(clang\+\+-19|clang-19|g\+\+|gcc|nvcc)(?= )")


class Behaviour(NamedTuple):
    printed: str
    error: str = ""


def execute(script, files, store, folder="."):
    """What a shell command does in a copy of `files`, with `$OUT` for a scratch path.

    Successes are kept in `store` under all that decides them.
    """
    compilers = [_identity(name) for name in _COMPILER.findall(script)]
    key = "behaviour/" + hashlib.sha256(repr((script, sorted(files.items()), folder, compilers)).encode()).hexdigest()
    if (printed := store.get(key, None)) is not None:
        return Behaviour(printed)
    with TemporaryDirectory() as scratch:
        write_files(Path(scratch, "tree"), files)
        done = toolchain.attempt(
            f"OUT={shlex.quote(scratch)}/out\n{script}", shell=True, cwd=Path(scratch, "tree", folder)
        )
    if done.returncode:
        return Behaviour(done.stdout, f"exit {done.returncode}\n{done.stderr}")
    store.set(key, done.stdout)
    return Behaviour(done.stdout)


@cache
def _identity(compiler):
    return toolchain.run([toolchain.program(compiler), "--version"])


def behaviours(case, files, version, store):
    """What each of a case's builds does on one HIP version. Each is made only when it is asked for."""
    tree = {f"project/{path}": text for path, text in files.items()} | case.generated
    for installed in case.settings["installed"]:
        inside = (path for path in map(PurePath, files) if path.is_relative_to(installed))
        tree |= {f"installed/{path.relative_to(installed)}": files[str(path)] for path in inside}
    return (execute(script, tree, store, "project") for script in _scripts(case.settings, version))


def _scripts(settings, version):
    every_error = ["-ferror-limit=0", "-fmacro-backtrace-limit=0"]
    compilers = {toolchain.CLANG: every_error} | ({toolchain.GCC: []} if settings["gcc"] == ["yes"] else {})
    for variant in ["", *settings["variants"]]:
        flags = ["-w", "-I.", "-I../@build", "-I../installed", *settings["flags"], *variant.split()]
        for source in settings["run"]:
            for compiler, own in compilers.items():
                command = [*toolchain.host_cxx(version, compiler), "-O2", *own, *flags, source]
                yield f'{shlex.join(command)} -o "$OUT" && "$OUT"'
        for source in settings["device"]:
            for arch in settings["arch"]:
                yield shlex.join([*toolchain.hip_syntax(version, arch), *every_error, *flags, source])
        for source in settings["c"]:
            yield shlex.join([*toolchain.c_syntax(version), *flags[1:], source])
