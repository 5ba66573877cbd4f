"""Client for Cairn, shared long-term memory for coding agents."""

from ._async import AsyncAgent, AsyncCairn, AsyncSession, AsyncStore, AsyncSubAgentSession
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
from ._sync import Agent, Cairn, Session, Store, SubAgentSession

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
    "WorkingMemory",
]
