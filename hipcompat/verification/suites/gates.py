"""The support header's macros on every gfx target in the chip table, and on releases far from each version gate."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from hipcompat.headers.chips import load_chips, targets_of
from hipcompat.prefix import Prefix
from hipcompat.reference import support
from hipcompat.verification.checks import X86, Check, Configuration
from hipcompat.verification.kinds import BOOL, INT, TEXT

_NO_VECTORS = (X86, "-DVERIFY_NO_VECTORS")
_RELEASES = ((4, 0), (5, 0), (5, 3), (5, 6), (5, 7), (6, 1), (6, 4), (7, 1), (7, 5), (7, 14), (8, 0))


def checks(prefix: Prefix) -> Iterator[Check]:
    """They need the prelude of the support suite. The table gives only the targets' names, not what to expect."""
    wave_size, field, access = (f"{prefix.macro}_{name}" for name in ("WAVE_SIZE", "MEMORY_TYPE", "HIPVEC_ACCESS"))
    for target in (each.name for each in targets_of(load_chips())):
        # The macros that a compiler with no wavefront macro has. libclang does not know the latest targets itself.
        macros = ("__AMDGCN__", "__HIP_DEVICE_COMPILE__", f"__{target}__", f"__{target[:-2].upper()}__")
        where = Configuration(f"{target} by its macros", (*_NO_VECTORS, *(f"-D{macro}" for macro in macros)))
        yield Check(wave_size, wave_size, (), INT, wave_size, partial(np.array, support.wave_size(target)), (where,))
    for major, minor in _RELEASES:
        version = (f"-DHIP_VERSION_MAJOR={major}", f"-DHIP_VERSION_MINOR={minor}")
        where = Configuration(f"HIP {major}.{minor}", (*_NO_VECTORS, *version))
        name = partial(np.array, support.memory_type((major, minor)).encode(), object)
        yield Check(field, field, (), TEXT, f"+VERIFY_EXPAND({field})", name, (where,))
        is_plain = partial(np.array, support.is_plain_member((major, minor), in_c=False))
        test = f"verify_detail::is_plain_member(VERIFY_EXPAND({access}(v)))"
        yield Check(access, "whether it is plain .data", (), BOOL, test, is_plain, (where,))
