"""The calls that agents of one type share their lessons through."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Literal, TypeVar

from ._asker import Asker
from ._calls import Call, present, segment
from ._errors import CairnError
from ._models import Memory
from ._values import load

T = TypeVar("T")

Outcome = Literal["successful", "partial", "failed"]


class AgentBase(Asker):
    agent_type: str
    agent_id: str

    def __init__(self, client: Asker, agent_type: str | None, agent_id: str | None) -> None:
        agent_type = agent_type or client.agent_type
        if not agent_type:
            raise CairnError("no agent type: pass one, or set CAIRN_AGENT_TYPE")
        super().__init__(client._link, agent_type, agent_id)


def _call(
    agent: AgentBase, operation: str, parse: Callable[[Any], T], fallback: Callable[[], T] | None, **arguments: Any
) -> Call[T]:
    path = f"/agents/{segment('agent_type', agent.agent_type)}/{operation}"
    return Call("POST", path, parse, present(agent_id=agent.agent_id, **arguments), fallback=fallback)


def _write(agent: AgentBase, operation: str, **arguments: Any) -> Call[Memory]:
    return _call(agent, operation, partial(load, Memory), None, **arguments)


def _read(agent: AgentBase, operation: str, **arguments: Any) -> Call[list[Memory]]:
    return _call(agent, operation, lambda reply: [load(Memory, m) for m in reply["memories"]], list, **arguments)


def remember(
    self: AgentBase,
    content: str,
    *,
    category: str | None = None,
    tags: Sequence[str] | None = None,
    confidence: float | None = None,
    scope: Literal["project", "global", "personal"] | None = None,
    memory_type: Literal["semantic", "procedural", "episodic"] | None = None,
    metadata: Mapping[str, Any] | None = None,
    all_types: bool | None = None,
    applies_when: Sequence[str] | None = None,
    always: bool | None = None,
) -> Call[Memory]:
    """Saves a lesson for agents of this type, or for all.

    `applies_when` names the tasks that it bears on, and `always` says that nearly every session needs it.
    """
    return _write(
        self,
        "remember",
        content=content,
        category=category,
        tags=tags,
        confidence=confidence,
        scope=scope,
        memory_type=memory_type,
        metadata=metadata,
        all_types=all_types,
        applies_when=applies_when,
        always=always,
    )


def apply(self: AgentBase, memory_id: str, outcome: Outcome, score: float | None = None) -> Call[Memory]:
    """Records a use of a memory, and how it went."""
    return _write(self, "apply", memory_id=memory_id, outcome=outcome, score=score)


def validate(
    self: AgentBase, memory_id: str, score: float, *, outcome: Outcome | None = None, notes: str | None = None
) -> Call[Memory]:
    """Scores another instance's memory from 0 to 1."""
    return _write(self, "validate", memory_id=memory_id, score=score, outcome=outcome, notes=notes)


def recall(
    self: AgentBase,
    *,
    category: str | None = None,
    tags: Sequence[str] | None = None,
    min_quality: float | None = None,
    include_global: bool | None = None,
    limit: int | None = None,
) -> Call[list[Memory]]:
    """Lists what this type knows, best first; nothing when Cairn is down."""
    return _read(
        self,
        "recall",
        category=category,
        tags=tags,
        min_quality=min_quality,
        include_global=include_global,
        limit=limit,
    )


def search(self: AgentBase, query: str) -> Call[list[Memory]]:
    """Searches content and tags; nothing when Cairn is down."""
    return _read(self, "search", query=query)


def learn_from_others(
    self: AgentBase,
    topic: str | None = None,
    *,
    category: str | None = None,
    min_quality: float | None = None,
    min_validations: int | None = None,
) -> Call[list[Memory]]:
    """Lists other instances' validated lessons; nothing when Cairn is down."""
    return _read(
        self,
        "learn_from_others",
        topic=topic,
        category=category,
        min_quality=min_quality,
        min_validations=min_validations,
    )


def best_practices(self: AgentBase, category: str | None = None, limit: int | None = None) -> Call[list[Memory]]:
    """Lists the best-validated lessons; nothing when Cairn is down."""
    return _read(self, "best_practices", category=category, limit=limit)
