"""Frozen dataclasses and named tuples as JSON, and back. Their annotations say what to build, never the data."""

import json
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from functools import cache
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

Value = TypeVar("Value")


def dumps(value: object) -> bytes:
    return json.dumps(value, default=_plain).encode()


def loads(kind: type[Value], text: bytes) -> Value:
    return cast(Value, _builder(cast(Hashable, kind))(json.loads(text)))


def _plain(value: Any) -> object:
    if isinstance(value, bytes):
        return value.decode("latin-1")
    return list(value if isinstance(value, frozenset) else vars(value).values())


@cache
def _builder(kind: Any) -> Callable[[Any], Any]:
    origin, parts = get_origin(kind), [_builder(part) for part in get_args(kind) if part is not ...]
    if kind is bytes:
        return lambda text: text.encode("latin-1")
    if origin is UnionType:  # of a type and None
        return lambda data: None if data is None else parts[0](data)
    if origin is tuple and ... not in get_args(kind):
        return lambda data: tuple(build(item) for build, item in zip(parts, data, strict=True))
    if origin in (tuple, list, frozenset):
        return lambda data: origin(map(parts[0], data))
    if is_dataclass(kind) or hasattr(kind, "_fields"):
        fields = list(map(_builder, get_type_hints(kind).values()))
        return lambda data: kind(*(build(item) for build, item in zip(fields, data, strict=True)))
    return lambda data: data
