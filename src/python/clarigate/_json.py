"""Writes the SDKs' objects as the JSON that the gate reads."""

import dataclasses
import json
from collections.abc import Iterable, Iterator, Mapping, Set
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from ._native import CheckError


def dumps(name: str, value: object) -> str:
    try:
        return json.dumps(value, default=_plain, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise CheckError(f"`{name}` cannot be written as JSON: {error}") from None


def _plain(value: Any) -> Any:
    if hasattr(value, "model_dump") and not isinstance(value, type):
        # Its JSON mode would turn a `Decimal` into text.
        return value.model_dump(exclude_none=True, by_alias=True, warnings=False)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set | Iterator):
        return list(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, UUID):
        return str(value)
    raise TypeError(f"it holds a {type(value).__name__}")


def entries(name: str, values: object) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise CheckError(f"`{name}` must be a list, not {type(values).__name__}")
    return list(values)


def messages(values: object) -> Iterator[Any]:
    """A whole completion or response stands for the message or the items in it."""
    for value in entries("messages", values):
        if _is_from_langchain(value):
            from langchain_core.messages import convert_to_openai_messages

            yield from convert_to_openai_messages([value])
        elif choices := _member(value, "choices"):
            if len(choices) > 1:
                raise CheckError("a completion has several choices; pass the message of one")
            yield _member(choices[0], "message")
        elif _member(value, "object") == "response":
            yield from _member(value, "output")
        else:
            yield value


def tools(values: object) -> Iterator[Any]:
    for value in entries("tools", values):
        if _is_from_langchain(value):
            from langchain_core.utils.function_calling import convert_to_openai_tool

            value = convert_to_openai_tool(value)
        yield value


def _member(value: object, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else getattr(value, name, None)


def _is_from_langchain(value: object) -> bool:
    return any(kind.__module__.startswith("langchain_core.") for kind in type(value).__mro__)
