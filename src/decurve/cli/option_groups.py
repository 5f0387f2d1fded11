"""Groups of options that several commands share, each written once as a dataclass."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the fields of each of its dataclass parameters as options of its own."""
    declared = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in declared if is_dataclass(p.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}
    parameters = [p for each in declared for p in fields.get(each.name, {"": each}).values()]

    @wraps(command)
    def gather(**arguments: Any) -> None:
        gathered = {
            name: group(**{field: arguments.pop(field) for field in fields[name]})
            for name, group in groups.items()
        }
        command(**gathered, **arguments)

    keywords = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    gather.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    gather.__annotations__ = {each.name: each.annotation for each in keywords}
    return gather
