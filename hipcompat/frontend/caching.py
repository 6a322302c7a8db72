"""Parses and precompiled headers, reused for as long as clang would read the same bytes."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from hipcompat import disk, plain
from hipcompat.cache import PACKAGE, Cache, Entry
from hipcompat.frontend import parsing
from hipcompat.frontend.parsing import MISSING, Diagnostic, Parsed, Request
from hipcompat.paths import is_within
from hipcompat.patterns import regex

_NOT_SPELLED_OUT = regex(rb"#[ \t]*include(?:_next|[ \t]+\w)")
_HEADER_NAME = regex(rb'(?:\(|define\s+\w+)\s*(?:<([\w./+-]+)>|"([\w./+-]+\.\w+)")')  # as `__has_include` gets one


class Precompiled(NamedTuple):
    path: str
    """Lasts for one run, so that no other run can remove it."""
    key: str
    """The same from run to run, for the same content."""
    diagnostics: Sequence[Diagnostic] = ()
    """Those of the project's code in it, which a parse on top does not repeat."""


def parse(request: Request, precompiled: Precompiled | None, cache: Cache | None) -> Parsed:
    key = _key(request, precompiled)
    if cache and (entry := cache.load(key)):
        return plain.loads(Parsed, entry.content)
    with disk.noting() as answers:
        parsed = parsing.parse(_on_top_of(precompiled, request))
        if cache:
            _note_inputs(request, parsed)
            cache.store(key, Entry(answers, plain.dumps(parsed._replace(entered=[]))))
    return parsed


def precompile(request: Request, base: Precompiled | None, path: str, cache: Cache | None) -> Precompiled:
    """One that has a base names it by its path, and so is not kept."""
    key = ("precompiled", _key(request, base))
    if cache and not base and (entry := cache.load(key)):
        Path(path).write_bytes(entry.content)
        return Precompiled(path, disk.digest(ascii((key, entry.answers)).encode()))
    with disk.noting() as answers:
        parsed = parsing.precompile(_on_top_of(base, request), path)
        if cache:
            _note_inputs(request, parsed)
        if cache and not base:
            cache.store(key, Entry(answers, Path(path).read_bytes()))
    return Precompiled(path, disk.digest(ascii((key, answers)).encode()), parsed.diagnostics)


def _key(request: Request, precompiled: Precompiled | None) -> object:
    files = sorted((path, disk.digest(text)) for path, text in request.files.items())
    return replace(request, files={}), files, precompiled and precompiled.key


def _on_top_of(precompiled: Precompiled | None, request: Request) -> Request:
    more = ("-include-pch", precompiled.path) if precompiled else ()
    return replace(request, arguments=(*request.arguments, *more))


def _note_inputs(request: Request, parsed: Parsed) -> None:
    """What clang read from disk, and each place where a new file would be found instead."""
    search, arguments = parsing.search_path(request.arguments), request.arguments
    own = {folder for flag, folder in pairwise(arguments) if flag == "-idirafter"}
    # Each key covers hipcompat's own files already.
    searched = {folder for folder in search.folders if not is_within(folder, PACKAGE)}
    on_disk = [path for path in parsed.entered if path not in request.files and not is_within(path, PACKAGE)]
    system = tuple(f"{folder}/" for folder in sorted(searched - own))
    for path in (*on_disk, *system, *search.compilers):
        disk.stamp(path)

    # A request spells its includes as whole paths, which nothing can shadow. These files have others.
    loose = {path: disk.read(path) for path in on_disk if not path.startswith(system)}
    loose |= {path: text for path, text in request.files.items() if path != request.main and _is_loose(text)}
    folders = {*searched, *map(os.path.dirname, loose)}
    names = {found[1] for each in parsed.diagnostics if (found := MISSING.match(each.message))}
    for path in parsed.entered if loose else on_disk:
        names |= {path[len(folder) + 1 :] for folder in folders if path.startswith(f"{folder}/")}
    for text in (*request.files.values(), *loose.values()) if loose else ():
        names |= {os.fsdecode(found[1] or found[2]) for found in _HEADER_NAME.finditer(text)}
    for folder in sorted(folders):
        # A new file right in a system folder changes that folder's stamp.
        for name in sorted(name for name in names if "/" in name or f"{folder}/" not in system):
            disk.is_file(os.path.join(folder, name))


def _is_loose(text: bytes) -> bool:
    return b"__has_include" in text or bool(_NOT_SPELLED_OUT.search(text))
