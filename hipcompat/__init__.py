"""Makes one HIP source tree build, and behave the same, on old and new HIP.

Each name is imported on first use: `check` does not pay for NumPy, nor `generate` for the rules.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from hipcompat.version import VERSION

__version__ = VERSION

if TYPE_CHECKING:
    from hipcompat.codemod.pipeline import check as check
    from hipcompat.codemod.pipeline import fix as fix
    from hipcompat.codemod.pipeline import write_baseline as write_baseline
    from hipcompat.codemod.results import Report as Report
    from hipcompat.config import Configuration as Configuration
    from hipcompat.errors import HipcompatError as HipcompatError
    from hipcompat.headers.generate import generate as generate
    from hipcompat.hip.versions import Version as Version
    from hipcompat.prefix import Prefix as Prefix
    from hipcompat.settings import Settings as Settings
    from hipcompat.verification.verify import verify as verify
else:
    _HOMES = {
        "check": "codemod.pipeline",
        "fix": "codemod.pipeline",
        "write_baseline": "codemod.pipeline",
        "generate": "headers.generate",
        "verify": "verification.verify",
        "Configuration": "config",
        "HipcompatError": "errors",
        "Prefix": "prefix",
        "Report": "codemod.results",
        "Settings": "settings",
        "Version": "hip.versions",
    }
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'hipcompat' has no attribute {name!r}")
        return getattr(import_module(f"hipcompat.{_HOMES[name]}"), name)
