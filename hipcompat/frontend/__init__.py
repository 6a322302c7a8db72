"""Parses with libclang, in isolated workers, and returns plain data."""

import os

FOLDER = os.path.dirname(os.path.realpath(__file__))
BUILTIN = os.path.join(FOLDER, "builtin")
"""Stands in for the compiler's own headers, which the libclang wheel lacks."""
