"""The blocking client. Generated from _async.py by `make generate`: do not edit."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any, TypeVar

import httpx

from . import _agent, _asker, _session, _store
from ._calls import Call, blocking
from ._errors import CairnError
from ._link import Link
from ._spool import CLOSE_TIMEOUT

T = TypeVar("T")


class Cairn(_asker.Asker):
    """A connection to one project. It is safe to share between threads.

    Without arguments it finds the server, token and project as the `cairn` command does. Reads for a prompt
    give up after `prompt_timeout` seconds and return nothing; everything else raises `CairnError`.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        project: str | None = None,
        user_id: str | None = None,
        agent_type: str | None = None,
        timeout: float = 30.0,
        prompt_timeout: float = 0.5,
    ) -> None:
        super().__init__(Link(url, token, project, user_id, timeout, prompt_timeout), agent_type)
        self._http = httpx.Client(**self._link.http_options())

    def _run(self, call: Call[T]) -> T:
        try:
            return call.read(self._http.request(**self._link.request(call)))
        except httpx.HTTPError as error:
            return call.recover(self._link.unreachable(error))
        except CairnError as error:
            return call.recover(error)

    cues = blocking(_asker.cues)
    briefing = blocking(_asker.briefing)
    sessions = blocking(_asker.sessions)

    def agent(self, agent_type: str | None = None, agent_id: str | None = None) -> Agent:
        """Gives a handle for one instance of an agent type."""
        return Agent(self, agent_type, agent_id)

    def session(self, session_id: str) -> Session:
        """Gives a session's working memory."""
        return Session(self, session_id, self.agent_type)

    def open_store(
        self,
        namespace: str = "default",
        scope: Mapping[str, str] | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Store:
        """Opens a view of the tiered store."""
        return Store(self, self._run(_store.opening(namespace, scope, metadata)))

    def store(self, memory_id: str) -> Store:
        """Gives a store that is already open."""
        return Store(self, memory_id)

    def flush(self, timeout: float = 10.0) -> bool:
        """Sends the published turns now, and says whether none is left waiting."""
        return self._link.spool.flush(timeout)

    def close(self) -> None:
        """Tries briefly to send waiting turns. A later client sends any that remain."""
        self._link.close()
        self._http.close()

    def __enter__(self) -> Cairn:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Agent(_agent.AgentBase):
    """One instance of an agent type. Leaving its `with` block sends the turns that it published."""

    def __init__(self, client: Cairn, agent_type: str | None, agent_id: str | None) -> None:
        super().__init__(client, agent_type, agent_id)
        self._client = client

    def _run(self, call: Call[T]) -> T:
        return self._client._run(call)

    cues = blocking(_asker.cues)
    briefing = blocking(_asker.briefing)
    remember = blocking(_agent.remember)
    recall = blocking(_agent.recall)
    search = blocking(_agent.search)
    apply = blocking(_agent.apply)
    validate = blocking(_agent.validate)
    learn_from_others = blocking(_agent.learn_from_others)
    best_practices = blocking(_agent.best_practices)

    def session(self, session_id: str) -> Session:
        """Gives a session's working memory, whose context holds this type's lessons."""
        return Session(self._client, session_id, self.agent_type)

    def __enter__(self) -> Agent:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.flush(CLOSE_TIMEOUT)


class SubAgentSession(_session.SessionBase):
    """A coordinator's working memory as a sub-agent has it: the goal and the session's end are not its to change."""

    def __init__(self, client: Cairn, session_id: str, agent_type: str | None) -> None:
        super().__init__(session_id, agent_type)
        self._client = client

    def _run(self, call: Call[T]) -> T:
        return self._client._run(call)

    task_create = blocking(_session.task_create)
    task_update = blocking(_session.task_update)
    remember = blocking(_session.remember)
    get = blocking(_session.get)
    context = blocking(_session.context)


class Session(SubAgentSession):
    """A session's working memory."""

    set_goal = blocking(_session.set_goal)
    resume = blocking(_session.resume)
    end = blocking(_session.end)
    delete = blocking(_session.delete)

    def for_sub_agent(self, agent_type: str | None = None) -> SubAgentSession:
        """Gives a handle on the same tasks and facts that cannot replace the goal."""
        return SubAgentSession(self._client, self.session_id, agent_type or self._agent_type)


class Store(_store.StoreBase):
    """An open view of the tiered store. Leaving its `with` block closes it."""

    def __init__(self, client: Cairn, memory_id: str) -> None:
        super().__init__(memory_id)
        self._client = client

    def _run(self, call: Call[T]) -> T:
        return self._client._run(call)

    remember = blocking(_store.remember)
    recall = blocking(_store.recall)
    store = blocking(_store.store)
    retrieve = blocking(_store.retrieve)
    forget = blocking(_store.forget)
    save = blocking(_store.save)
    restore = blocking(_store.restore)
    clear = blocking(_store.clear)
    close = blocking(_store.close)

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(CairnError):  # a store that stays open is collected once it is idle
            self.close()
