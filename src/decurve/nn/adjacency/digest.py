"""A name for an adjacency function that changes whenever its settings or its code do."""

from collections.abc import Iterator
from functools import cached_property
from hashlib import sha256
from types import CodeType, FunctionType


def digest(settings: dict[str, object], *classes: type) -> str:
    """Sixteen hexadecimal digits, the same in every process."""
    members = [
        {
            k: v
            for k, v in vars(each).items()
            if isinstance(v, FunctionType) or not k.startswith(("__", "_abc"))
        }
        for each in classes
    ]
    described = _describe([[each.__qualname__ for each in classes], settings, members])
    return sha256("\n".join(described).encode()).hexdigest()[:16]


def _describe(value: object) -> Iterator[str]:
    match value:
        case property(fget=function) | cached_property(func=function):
            yield from _describe(function)
        case staticmethod(__func__=function) | classmethod(__func__=function):
            yield from _describe(function)
        case FunctionType():
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            enclosed = [getattr(each, "__code__", each) for each in enclosed]
            yield from _describe([value.__code__, value.__defaults__, enclosed])
        case CodeType():
            yield from _describe([value.co_code, value.co_names, value.co_consts])
        case dict():
            yield from _describe(list(value.items()))
        case list() | tuple():
            for item in value:
                yield from _describe(item)
        case _ if isinstance(key := getattr(value, "key", None), str):
            yield key
        case _:
            yield repr(value.tolist() if hasattr(value, "tolist") else value)
