"""What Cairn's replies become. Fields that a newer server adds are ignored."""

from __future__ import annotations

import dataclasses
import functools
import re
import typing
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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


@dataclass(frozen=True, kw_only=True)
class Memory:
    """One lesson."""

    id: str
    type: str
    category: str
    title: str
    content: str
    path: str = ""
    code_example: str = ""
    affected_files: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    facets: dict[str, str] = field(default_factory=dict)
    memory_type: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    confidence: float = 0.0
    human_verified: bool = False
    source: str = ""
    basis: str = ""
    status: str = ""
    agent_type: str = ""
    scope: str = ""
    contributed_by: str = ""
    times_used: int = 0
    quality: float = 0.0
    validation_count: int = 0
    application_count: int = 0
    success_rate: float = 0.0
    created_at: datetime | None = None
    updated_at: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class Cue(Memory):
    """A memory that fits a prompt."""

    score: float = 0.0


@dataclass(frozen=True)
class Cues:
    """The cues for a prompt, best first, and the text to put before the agent."""

    cues: list[Cue] = field(default_factory=list)
    text: str = ""
    retrieval_id: str = ""

    @property
    def served(self) -> list[str]:
        """The ids to pass to `publish_turn`."""
        return [cue.id for cue in self.cues]


@dataclass(frozen=True)
class Briefing:
    """What to know before starting."""

    memories: list[Memory] = field(default_factory=list)
    omitted: int = 0
    text: str = ""


@dataclass(frozen=True)
class Context:
    """Everything that one turn should be told."""

    text: str = ""
    tokens: int = 0
    layers: list[str] = field(default_factory=list)
    served: list[str] = field(default_factory=list)
    retrieval_id: str = ""


@dataclass(frozen=True)
class Task:
    """A todo in working memory."""

    task_id: str
    subject: str
    status: TaskStatus
    description: str = ""


@dataclass(frozen=True)
class Episode:
    """What a session had come to when it ended."""

    summary: str
    ended_at: datetime


@dataclass(frozen=True)
class WorkingMemory:
    """A session's short-term memory. `text` is the block to show the agent."""

    session_id: str = ""
    goal: str = ""
    todos: list[Task] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)
    entities: list[str] = field(default_factory=list)
    episodes: list[Episode] = field(default_factory=list)
    text: str = ""


@dataclass(frozen=True)
class SessionChange(WorkingMemory):
    """Working memory after an action, and what the action did."""

    changed: bool = False
    message: str = ""
    task_id: str = ""
    evicted: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SessionSummary:
    """A line in the list of one's own sessions."""

    session_id: str
    goal: str
    todos: int
    completed: int
    facts: int
    ended: bool
    updated_at: datetime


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


@dataclass(frozen=True)
class Stored:
    """The keys of a batch that were stored, an error for each other entry, and how many lost a secret."""

    stored: list[Key] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    redacted: int = 0


_hints = functools.cache(typing.get_type_hints)


def load(model: type[T], data: Mapping[str, Any]) -> T:
    """Builds one of this module's classes from a JSON object."""
    hints = _hints(typing.cast(Any, model))
    return model(**{name: _convert(hints[name], value) for name, value in data.items() if name in hints})


def _convert(hint: Any, value: Any) -> Any:
    inner = typing.get_args(hint)
    if value is not None and datetime in (hint, *inner):
        return _parse_time(value)
    if typing.get_origin(hint) is list and isinstance(inner[0], type) and dataclasses.is_dataclass(inner[0]):
        return [load(inner[0], item) for item in value]
    return value


def _parse_time(text: str) -> datetime:
    # Python 3.10 reads neither "Z" nor a fraction of any length but three or six.
    padded = re.sub(r"\.(\d+)", lambda match: "." + match[1].ljust(6, "0")[:6], text)
    return datetime.fromisoformat(padded.replace("Z", "+00:00"))
