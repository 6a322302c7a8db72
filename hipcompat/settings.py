"""Everything that a user can set, by flag, by configuration file or from Python."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from hipcompat.errors import HipcompatError
from hipcompat.hip.versions import Version
from hipcompat.prefix import Prefix


@dataclass(frozen=True)
class Settings:
    select: tuple[str, ...] | None = None
    """None selects every rule."""
    ignore: tuple[str, ...] = ()
    min_hip: Version = field(default_factory=lambda: Version(5))
    unsafe_fixes: bool = False

    exclude: tuple[str, ...] = ()
    """Patterns as in .gitignore."""
    exclude_base: Path | None = None
    """Where they start. None means the project's root, and the working directory as well."""
    force_exclude: bool = False

    include_dirs: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    build_dir: Path | None = None
    jobs: int | None = None

    prefix: Prefix = field(default_factory=Prefix)
    header_dir: Path | None = None
    include_as: str | None = None
    no_include: bool = False
    vec_macro: str | None = None

    headers: tuple[str, ...] = ()
    """What `generate` writes when it is given no names. Empty means all."""
    chips: Path | None = None

    file: Path | None = None
    """The configuration file that these came from."""

    undefines: tuple[str, ...] = ()
    nvidia_only: tuple[Path, ...] = ()
    hipified: tuple[Path, ...] = ()
    rtc_sources: tuple[Path, ...] = ()
    thorough: bool = False
    max_hip: Version | None = None
    no_cache: bool = False

    def goes_as_far_as(self, version: Version) -> bool:
        return self.max_hip is None or version <= self.max_hip

    def __post_init__(self) -> None:
        if not self.goes_as_far_as(self.min_hip):
            raise HipcompatError(f"max-hip is older than min-hip, {self.min_hip}: raise one or lower the other")
        if self.select is not None and not self.select:
            raise HipcompatError("select is empty, so nothing would be checked: name at least one rule")
        if self.jobs is not None and self.jobs < 1:
            raise HipcompatError(f"bad number of jobs {self.jobs}: use 1 or more")
        if self.vec_macro is not None and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", self.vec_macro):
            raise HipcompatError(f"bad vec-macro {self.vec_macro!r}: give the macro's name alone")
        for define in self.defines:
            if not re.fullmatch(r"[A-Za-z_]\w*(\([\w\s,.]*\))?(=[^\n\r]*)?", define):
                raise HipcompatError(f"bad define {define!r}: write NAME or NAME=VALUE")
        for name in self.undefines:
            if not re.fullmatch(r"[A-Za-z_]\w*", name):
                raise HipcompatError(f"bad undefine {name!r}: give the macro's name alone")
            if any(re.match(rf"{name}\b", define) for define in self.defines):
                raise HipcompatError(f"{name} is both defined and undefined: drop one")
        if self.include_as is not None:
            if not re.fullmatch(r'<[^<>"]+>|"[^<>"]+"|[^<>"]+', self.include_as) or not self.include_as.isprintable():
                raise HipcompatError(f'bad include-as {self.include_as!r}: write <dir/file.h> or "dir/file.h"')
            if self.no_include:
                raise HipcompatError("include-as and no-include contradict each other: drop one")
