"""The values that callers build, and how a reply becomes a model."""

from __future__ import annotations

import dataclasses
import functools
import re
import typing
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, TypedDict, TypeVar

T = TypeVar("T")

Key = str | Mapping[str, Any]
Tier = Literal["working", "episodic", "semantic"]
TaskStatus = Literal["pending", "in_progress", "completed", "blocked"]


class _StepTool(TypedDict):
    tool: str


class Step(_StepTool, total=False):
    """One tool call of a turn."""

    command: str
    files: Sequence[str]
    exit_code: int
    output: str


@dataclass(frozen=True)
class Entry:
    """A value in the tiered store. The server sets the last three fields."""

    key: Key
    content: Any
    tier: Tier = "working"
    tags: Sequence[str] = ()
    source: str = ""
    score: float = 1.0
    ttl: int = 0
    created_at: datetime | None = None
    updated_at: datetime | None = None
    similarity: float | None = None


_hints = functools.cache(typing.get_type_hints)


def load(model: type[T], data: Mapping[str, Any]) -> T:
    """Builds a model from a JSON object. Fields that a newer server adds are ignored."""
    hints = _hints(typing.cast(Any, model))
    return model(**{name: _convert(hints[name], value) for name, value in data.items() if name in hints})


def _convert(hint: Any, value: Any) -> Any:
    inner = typing.get_args(hint)
    if typing.get_origin(hint) is list:
        return [_convert(inner[0], item) for item in value or []]
    if value is None:
        return None
    if datetime in (hint, *inner):
        return _parse_time(value)
    for choice in (hint, *inner):
        if isinstance(choice, type) and dataclasses.is_dataclass(choice):
            return load(choice, value)
    return value


def _parse_time(text: str) -> datetime:
    # Python 3.10 reads neither "Z" nor a fraction of any length but three or six.
    padded = re.sub(r"\.(\d+)", lambda match: "." + match[1].ljust(6, "0")[:6], text)
    return datetime.fromisoformat(padded.replace("Z", "+00:00"))
