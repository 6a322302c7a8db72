"""Finds the generated headers in a folder, and the checks that each must pass."""

import re
from dataclasses import dataclass
from pathlib import Path

from hipcompat import disk
from hipcompat.errors import HipcompatError
from hipcompat.headers import HEADERS
from hipcompat.headers.banner import as_written, read_banner
from hipcompat.prefix import Prefix
from hipcompat.verification.checks import Suite
from hipcompat.verification.suites import bf16, bitcast, chipid, endian, fp8, fp16, support

_OWN_MACRO = re.compile(rb"define +(\w+)_(?:(?:FP16|BITCAST|ENDIAN|CHIPID)_API|SUPPORT_INLINE) +__attribute__\(\(host")
"""How the generated headers qualify their functions. It starts with the prefix."""


@dataclass(frozen=True)
class Header:
    path: Path
    name: str
    """One of HEADERS."""
    prefix: Prefix
    chips: Path | None
    content: bytes

    @property
    def is_first_release(self) -> bool:
        """Whether 0.1 wrote it, so that it lacks the later functions. The banner, which would say, may be gone."""
        return not re.search(rb"\b(fp16_detail::encode|hsqrt|TargetInfo|IsRDNA4)\b|_(SPLAT|RENAMED)\(", self.content)


def find_headers(folder: Path, chips: Path | None) -> list[Header]:
    """A header is known by its banner. One that has lost it is known by its name, if its prefix is in use here."""
    try:
        paths = [path for path in sorted(folder.iterdir()) if path.suffix == ".h" and not path.is_dir()]
        files = {path: as_written(disk.read(str(path))) for path in paths}
    except OSError as error:
        raise HipcompatError(f"cannot read {error.filename}: {error.strerror}") from None
    banners = {path: banner for path, content in files.items() if (banner := read_banner(content))}
    prefixes = {Prefix(), *(banner.prefix for banner in banners.values())}
    prefixes |= {Prefix(found[1].decode()) for content in files.values() if (found := _OWN_MACRO.search(content))}
    by_name = {prefix.file_name(name): (name, prefix) for prefix in prefixes for name in HEADERS}
    headers = []
    for path, content in files.items():
        if banner := banners.get(path):
            if banner.header not in HEADERS:
                raise HipcompatError(f"{path}: this version of hipcompat knows no header {banner.header!r}")
            table = chips or (folder / banner.chips if banner.chips else None)
            headers.append(Header(path, banner.header, banner.prefix, table, content))
        elif path.name in by_name:
            headers.append(Header(path, *by_name[path.name], chips, content))
    if not headers:
        raise HipcompatError(
            f"{folder} holds no generated header: give the folder that `hipcompat generate -o` was given"
        )
    if chips and all(header.name != "chipid" for header in headers):
        raise HipcompatError(f"{chips} would go unused: {folder} holds no chipid header")
    return headers


def suite_of(header: Header) -> Suite:
    """In its C++, `verified` is the header's namespace."""
    match header.name:
        case "support":
            suite = support.suite(header.prefix, header.is_first_release)
        case "fp16":
            suite = fp16.suite(header.prefix, header.is_first_release)
        case "bf16":
            suite = bf16.suite(header.prefix)
        case "fp8":
            suite = fp8.suite(header.prefix)
        case "fp16_legacy":
            suite = fp16.legacy_suite()
        case "bitcast":
            suite = bitcast.suite()
        case "endian":
            suite = endian.suite()
        case _:
            if header.chips and not header.chips.exists():
                raise HipcompatError(f"{header.path} needs its chip table, but there is no {header.chips}: use --chips")
            suite = chipid.suite(header.chips, header.is_first_release)
    return Suite(f"#define verified ::{header.prefix.namespace}\n{suite.prelude}", suite.checks)
