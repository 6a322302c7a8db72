"""Frozen dataclasses and named tuples as JSON, and back. Their annotations say what to build, never the data."""

import json
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from functools import cache
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

Value = TypeVar("Value")


def dumps(value: object) -> bytes:
    """Byte strings are numbered, and listed once each: every finding in a file can refer to the whole file."""
    numbers: dict[bytes, int] = {}

    def plain(item: Any) -> object:
        if isinstance(item, bytes):
            return numbers.setdefault(item, len(numbers))
        return list(item if isinstance(item, frozenset) else vars(item).values())

    data = json.dumps(value, default=plain)
    return f"[{data}, {json.dumps([each.decode('latin-1') for each in numbers])}]".encode()


def loads(kind: type[Value], text: bytes) -> Value:
    data, strings = json.loads(text)
    byte_strings = [each.encode("latin-1") for each in strings]

    @cache
    def builder(kind: Any) -> Callable[[Any], Any]:
        origin, parts = get_origin(kind), [builder(part) for part in get_args(kind) if part is not ...]
        if kind is bytes:
            return byte_strings.__getitem__
        if origin is UnionType:  # of a type and None
            return lambda data: None if data is None else parts[0](data)
        if origin is tuple and ... not in get_args(kind):
            return lambda data: tuple(build(item) for build, item in zip(parts, data, strict=True))
        if origin in (tuple, list, frozenset):
            return lambda data: origin(map(parts[0], data))
        if is_dataclass(kind) or hasattr(kind, "_fields"):
            fields = list(map(builder, get_type_hints(kind).values()))
            return lambda data: kind(*(build(item) for build, item in zip(fields, data, strict=True)))
        return lambda data: data

    return cast(Value, builder(cast(Hashable, kind))(data))
