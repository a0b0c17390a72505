"""Turning a recipe's TOML tables into dataclasses, with a plain message for each mistake."""

from dataclasses import MISSING, fields, is_dataclass
from enum import Enum
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from sts_napari.errors import UserError


def require(holds: object, rule: str) -> None:
    if not holds:
        raise UserError(f"In a recipe, {rule}.")


def merged(table: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`changes` laid over `table`, key by key at every depth."""
    both = table | changes
    for key, change in changes.items():
        if isinstance(change, dict) and isinstance(table.get(key), dict):
            both[key] = merged(table[key], change)
    return both


def convert(wanted: Any, value: Any, key: str) -> Any:
    """Build `wanted` from TOML values. Written here because this package may not need pydantic."""
    origin, inner = get_origin(wanted), get_args(wanted)
    if wanted is Any:
        return value
    if origin in (Union, UnionType):
        return None if value is None else convert(inner[0], value, key)
    if origin is tuple:
        require(isinstance(value, list | tuple), f"{key} must be a list")
        return tuple(convert(inner[0], item, key) for item in value)
    if origin is dict:
        require(isinstance(value, dict), f"{key} must be a table")
        return {
            convert(inner[0], name, f"each key of {key}"): convert(inner[1], item, name)
            for name, item in value.items()
        }
    if origin is Literal or issubclass(wanted, Enum):
        choices = inner or tuple(wanted)
        require(value in choices, f"{key} must be one of {', '.join(choices)}, not '{value}'")
        return choices[choices.index(value)]
    if not is_dataclass(wanted):
        allowed = (int, float) if wanted is float else wanted
        require(isinstance(value, allowed), f"{key} must be of type {wanted.__name__}")
        return wanted(value)
    return _filled(wanted, value, key)


def _filled(wanted: Any, table: Any, key: str) -> Any:
    require(isinstance(table, dict), f"{key} must be a table")
    types = get_type_hints(wanted)
    for name in table:
        require(name in types, f"{key} has no key '{name}' (it has {', '.join(types)})")
    for field in fields(wanted):
        needed = field.default is MISSING and field.default_factory is MISSING
        require(field.name in table or not needed, f"{key} needs {field.name}")
    return wanted(**{name: convert(types[name], item, name) for name, item in table.items()})
