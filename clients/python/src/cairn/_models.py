"""What Cairn's replies become. Generated from the Go types by `make generate`: do not edit."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ._values import Key, TaskStatus


@dataclass(frozen=True, kw_only=True)
class Triggers:
    """The paths, commands and errors that call a memory up."""

    paths: list[str] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """One sighting of a lesson."""

    event_id: str = ""
    source: str = ""
    session_id: str = ""
    run_id: str = ""
    quote: str = ""
    user_id: str = ""
    branch: str = ""
    commit: str = ""


@dataclass(frozen=True, kw_only=True)
class Memory:
    """One lesson."""

    id: str
    type: str
    category: str
    title: str
    content: str
    project: str = ""
    path: str = ""
    revision: int = 0
    created_at: datetime | None = None
    updated_at: datetime | None = None
    code_example: str = ""
    affected_files: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    facets: dict[str, str] = field(default_factory=dict)
    memory_type: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    triggers: Triggers = field(default_factory=Triggers)
    applies_when: list[str] = field(default_factory=list)
    always: bool = False
    tentative: bool = False
    guard: bool = False
    confidence: float = 0.0
    human_verified: bool = False
    source: str = ""
    basis: str = ""
    status: str = ""
    status_reason: str = ""
    superseded_by: str = ""
    conflicts_with: list[str] = field(default_factory=list)
    agent_type: str = ""
    scope: str = ""
    contributed_by: str = ""
    times_used: int = 0
    quality: float = 0.0
    validation_count: int = 0
    application_count: int = 0
    success_rate: float = 0.0
    last_validated: datetime | None = None
    evidence: list[Evidence] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Cue(Memory):
    """A memory that fits a prompt."""

    score: float = 0.0
    explain: dict[str, float] = field(default_factory=dict)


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
    retrieval_id: str = ""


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
class Stored:
    """The keys of a batch that were stored, an error for each other entry, and how many lost a secret."""

    stored: list[Key] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    redacted: int = 0
