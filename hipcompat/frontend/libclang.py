"""Loads libclang, or says why it cannot."""

from hipcompat.errors import HipcompatError

try:
    from clang import cindex

    library = cindex.conf.get_cindex_library()
except Exception as error:  # the bindings' own class for it is missing along with them
    cause = str(error).partition(". To provide a path")[0]
    raise HipcompatError(
        f"libclang could not be loaded ({cause}); install it with `pip install --force-reinstall libclang==18.1.1`"
    ) from None
