"""Client for Cairn, shared long-term memory for coding agents."""

from ._async import AsyncAgent, AsyncCairn, AsyncSession, AsyncStore
from ._errors import CairnError, CairnUnavailableError
from ._models import (
    Briefing,
    Context,
    Cue,
    Cues,
    Entry,
    Episode,
    Key,
    Memory,
    SessionChange,
    SessionSummary,
    Step,
    Stored,
    Task,
    TaskStatus,
    Tier,
    WorkingMemory,
)
from ._sync import Agent, Cairn, Session, Store

__all__ = [
    "Agent",
    "AsyncAgent",
    "AsyncCairn",
    "AsyncSession",
    "AsyncStore",
    "Briefing",
    "Cairn",
    "CairnError",
    "CairnUnavailableError",
    "Context",
    "Cue",
    "Cues",
    "Entry",
    "Episode",
    "Key",
    "Memory",
    "Session",
    "SessionChange",
    "SessionSummary",
    "Step",
    "Store",
    "Stored",
    "Task",
    "TaskStatus",
    "Tier",
    "WorkingMemory",
]
