"""Compiles and runs a case's programs against a real HIP."""

import hashlib
import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests import toolchain
from tests.files import write_files


class Behaviour(NamedTuple):
    printed: str
    error: str = ""


def behaviour(case, files, version, store):
    """What the files do on one HIP version. Successes are kept in `store` under all that decides them."""
    commands = list(_commands(case.settings, version))
    compilers = [_identity(command[0]) for command in commands if command != _PROGRAM]
    inputs = (files, case.generated, case.settings["installed"], commands, compilers)
    key = "behaviour/" + hashlib.sha256(repr(inputs).encode()).hexdigest()
    if (printed := store.get(key, None)) is not None:
        return Behaviour(printed)
    result = _build(case, files, commands)
    if not result.error:
        store.set(key, result.printed)
    return result


_PROGRAM = ["../program"]


@cache
def _identity(compiler):
    return toolchain.run([compiler, "--version"])


def _commands(settings, version):
    flags = ["-w", "-I../@build", "-I../installed/include", *settings["flags"]]
    for source in settings["device"]:
        for arch in settings["arch"]:
            yield [*toolchain.hip_syntax(version, arch), *flags, source]
    for source in settings["run"]:
        for compiler in [toolchain.CLANG, toolchain.GCC] if settings["gcc"] == ["yes"] else [toolchain.CLANG]:
            yield [*toolchain.host_cxx(version, compiler), "-O2", *flags, source, "-o", *_PROGRAM]
            yield _PROGRAM


def _build(case, files, commands):
    with TemporaryDirectory() as name:
        folder = Path(name)
        project = folder / "project"
        write_files(project, files)
        write_files(folder, case.generated)
        for installed in case.settings["installed"]:
            shutil.copytree(project / installed, folder / "installed/include", dirs_exist_ok=True)
        printed = ""
        for command in commands:
            done = toolchain.attempt(command, cwd=project)
            if done.returncode:
                return Behaviour(printed, f"{command[0]} exited with {done.returncode}\n{done.stderr[:3000]}")
            printed += done.stdout
    return Behaviour(printed)
