"""Client for Cairn, shared long-term memory for coding agents."""

from ._async import AsyncAgent, AsyncCairn, AsyncSession, AsyncStore, AsyncSubAgentSession
from ._errors import CairnError, CairnUnavailableError
from ._models import (
    Briefing,
    Context,
    Cue,
    Cues,
    Episode,
    Evidence,
    Memory,
    SessionChange,
    SessionSummary,
    Stored,
    Task,
    Triggers,
    WorkingMemory,
)
from ._sync import Agent, Cairn, Session, Store, SubAgentSession
from ._values import Entry, Key, Step, TaskStatus, Tier

__all__ = [
    "Agent",
    "AsyncAgent",
    "AsyncCairn",
    "AsyncSession",
    "AsyncStore",
    "AsyncSubAgentSession",
    "Briefing",
    "Cairn",
    "CairnError",
    "CairnUnavailableError",
    "Context",
    "Cue",
    "Cues",
    "Entry",
    "Episode",
    "Evidence",
    "Key",
    "Memory",
    "Session",
    "SessionChange",
    "SessionSummary",
    "Step",
    "Store",
    "Stored",
    "SubAgentSession",
    "Task",
    "TaskStatus",
    "Tier",
    "Triggers",
    "WorkingMemory",
]
