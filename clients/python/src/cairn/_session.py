"""The calls of working memory."""

from __future__ import annotations

from functools import partial
from typing import Any

from ._calls import Call, present, segment
from ._models import Context, SessionChange, WorkingMemory
from ._values import TaskStatus, load


class SessionBase:
    def __init__(self, session_id: str, agent_type: str | None) -> None:
        self.session_id = session_id
        self._agent_type = agent_type
        self._path = "/sessions/" + segment("session_id", session_id)


def _act(session: SessionBase, action: str, **arguments: Any) -> Call[SessionChange]:
    return Call("POST", f"{session._path}/{action}", partial(load, SessionChange), present(**arguments))


def set_goal(self: SessionBase, goal: str) -> Call[SessionChange]:
    """Replaces the goal."""
    return _act(self, "set_goal", goal=goal)


def task_create(self: SessionBase, subject: str, description: str | None = None) -> Call[SessionChange]:
    """Adds a pending task, whose number is the reply's `task_id`."""
    return _act(self, "task_create", subject=subject, description=description)


def task_update(self: SessionBase, task_id: str, status: TaskStatus) -> Call[SessionChange]:
    """Sets a task's status."""
    return _act(self, "task_update", task_id=task_id, status=status)


def remember(self: SessionBase, content: str) -> Call[SessionChange]:
    """Notes a fact for the rest of the session."""
    return _act(self, "remember", content=content)


def get(self: SessionBase) -> Call[WorkingMemory]:
    """Reads working memory for a prompt; it is empty when Cairn is down."""
    return Call("GET", self._path, partial(load, WorkingMemory), fallback=partial(WorkingMemory, self.session_id))


def resume(self: SessionBase) -> Call[WorkingMemory]:
    """As `get`, with the session's episodes in `text`, for when it starts again."""
    empty = partial(WorkingMemory, self.session_id)
    return Call("POST", f"{self._path}/resume", partial(load, WorkingMemory), {}, fallback=empty)


def end(self: SessionBase, summary: str | None = None) -> Call[WorkingMemory]:
    """Stores an episode: the summary, or else one built from the goal, tasks and facts."""
    return Call("POST", f"{self._path}/end", partial(load, WorkingMemory), present(summary=summary))


def delete(self: SessionBase) -> Call[None]:
    """Erases the session's working memory and episodes."""
    return Call("DELETE", self._path, lambda _: None)


def context(self: SessionBase, query: str, *, max_tokens: int | None = None) -> Call[Context]:
    """Assembles what this turn should be told; it is empty when Cairn is down."""
    body = present(session_id=self.session_id, query=query, max_tokens=max_tokens, agent_type=self._agent_type)
    return Call("POST", "/context", partial(load, Context), body, fallback=Context)
