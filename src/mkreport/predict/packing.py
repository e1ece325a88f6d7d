"""Plain values to JSON and arrays, and back, over a closed set of types.

A type is stored under its class's name, with its fields' names. So a rename, or a new field that
has no default, needs a higher model format, and a step that brings older files up to it.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from functools import cache
from math import isfinite
from typing import Any

import numpy as np

from mkreport.record import Record

# Booleans, whole numbers and floats. NumPy would unpickle an array of objects.
_DTYPES = {"b": "|b1", "i": "<i8", "u": "<i8", "f": "<f8"}


def _name(kind: type) -> str:
    return kind.__name__.lstrip("_")


def pack(root: object, kinds: Iterable[type]) -> tuple[Any, dict[str, bytes]]:
    """What JSON can hold, and the bytes of each array that it names."""
    arrays: dict[str, bytes] = {}
    allowed = set(kinds)

    def array(values: Any) -> Any:
        dtype = "<f4" if values.dtype == np.float32 else _DTYPES[values.dtype.kind]
        arrays[name := f"arrays/{len(arrays)}"] = values.astype(dtype).tobytes()
        return {"array": name, "dtype": dtype, "shape": values.shape}

    def packed(value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        match value:
            case float() if not isfinite(value):
                return {"float": str(value)}
            case None | bool() | int() | float() | str():
                return value
            case Record() if type(value) in allowed:
                return {"type": _name(type(value)), "fields": value.model_dump(mode="json")}
            case _ if type(value) in allowed:
                parts = {f.name: packed(getattr(value, f.name)) for f in fields(value)}
                return {"type": _name(type(value)), "fields": parts}
            case np.ndarray():
                return array(value)
            case frozenset():
                return {"set": sorted(value)}
            case Mapping():
                return {"pairs": [packed(pair) for pair in value.items()]}
            case _ if type(value) in (tuple, list):
                return [packed(entry) for entry in value]
        raise TypeError(f"a saved model cannot hold a {type(value).__name__}")

    return packed(root), arrays


def unpack(root: Any, kinds: Iterable[type], read: Callable[[str], bytes]) -> Any:
    """`read` gives an array's bytes. A name is only ever looked up among the `kinds`."""
    known: dict[str, Any] = {_name(kind): kind for kind in kinds}
    content = cache(lambda name: bytearray(read(name)))

    def unpacked(value: Any) -> Any:
        match value:
            case list():
                return tuple(map(unpacked, value))
            case {"float": text}:
                return float(text)
            case {"type": name, "fields": parts} if issubclass(known[name], Record):
                return known[name].model_validate(parts)
            case {"type": name, "fields": parts}:
                return known[name](**{key: unpacked(part) for key, part in parts.items()})
            case {"array": name, "dtype": "|b1" | "<i8" | "<f4" | "<f8" as dtype, "shape": shape}:
                return np.frombuffer(content(name), dtype).reshape(shape)
            case {"set": members}:
                return frozenset(members)
            case {"pairs": pairs}:
                return dict(unpacked(pairs))
            case dict():
                raise ValueError("it holds a value of an unknown kind")
        return value

    return unpacked(root)
