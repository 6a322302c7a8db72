"""Turns libclang's tree of a C++ function into the plain, frozen nodes that the evaluator runs."""
