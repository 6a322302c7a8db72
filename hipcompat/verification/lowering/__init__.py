"""Turns libclang's tree of a C++ function into the plain, frozen nodes that the evaluator runs."""

import hipcompat.frontend.libclang  # noqa: F401 - a clear error if it is missing
