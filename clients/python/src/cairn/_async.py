"""The asyncio client. `make generate` makes the blocking client, _sync.py, from this file."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Mapping
from typing import Any, TypeVar

import httpx

from . import _agent, _asker, _session, _store
from ._calls import Call, awaiting
from ._errors import CairnError
from ._link import Link
from ._spool import CLOSE_TIMEOUT

T = TypeVar("T")


class AsyncCairn(_asker.Asker):
    """A connection to one project, for asyncio.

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
        self._http = httpx.AsyncClient(**self._link.http_options())

    async def _run(self, call: Call[T]) -> T:
        try:
            return call.read(await self._http.request(**self._link.request(call)))
        except httpx.HTTPError as error:
            return call.recover(self._link.unreachable(error))
        except CairnError as error:
            return call.recover(error)

    cues = awaiting(_asker.cues)
    briefing = awaiting(_asker.briefing)
    sessions = awaiting(_asker.sessions)

    def agent(self, agent_type: str | None = None, agent_id: str | None = None) -> AsyncAgent:
        """Gives a handle for one instance of an agent type."""
        return AsyncAgent(self, agent_type, agent_id)

    def session(self, session_id: str) -> AsyncSession:
        """Gives a session's working memory."""
        return AsyncSession(self, session_id, self.agent_type)

    async def open_store(
        self,
        namespace: str = "default",
        scope: Mapping[str, str] | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> AsyncStore:
        """Opens a view of the tiered store."""
        return AsyncStore(self, await self._run(_store.opening(namespace, scope, metadata)))

    def store(self, memory_id: str) -> AsyncStore:
        """Gives a store that is already open."""
        return AsyncStore(self, memory_id)

    async def flush(self, timeout: float = 10.0) -> bool:
        """Sends the published turns now, and says whether none is left waiting."""
        return await asyncio.to_thread(self._link.spool.flush, timeout)

    async def close(self) -> None:
        """Tries briefly to send waiting turns. A later client sends any that remain."""
        await asyncio.to_thread(self._link.close)
        await self._http.aclose()

    async def __aenter__(self) -> AsyncCairn:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class AsyncAgent(_agent.AgentBase):
    """One instance of an agent type. Leaving its `async with` block sends the turns that it published."""

    def __init__(self, client: AsyncCairn, agent_type: str | None, agent_id: str | None) -> None:
        super().__init__(client, agent_type, agent_id)
        self._client = client

    async def _run(self, call: Call[T]) -> T:
        return await self._client._run(call)

    cues = awaiting(_asker.cues)
    briefing = awaiting(_asker.briefing)
    remember = awaiting(_agent.remember)
    recall = awaiting(_agent.recall)
    search = awaiting(_agent.search)
    apply = awaiting(_agent.apply)
    validate = awaiting(_agent.validate)
    learn_from_others = awaiting(_agent.learn_from_others)
    best_practices = awaiting(_agent.best_practices)

    def session(self, session_id: str) -> AsyncSession:
        """Gives a session's working memory, whose context holds this type's lessons."""
        return AsyncSession(self._client, session_id, self.agent_type)

    async def __aenter__(self) -> AsyncAgent:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.flush(CLOSE_TIMEOUT)


class AsyncSubAgentSession(_session.SessionBase):
    """A coordinator's working memory as a sub-agent has it: the goal and the session's end are not its to change."""

    def __init__(self, client: AsyncCairn, session_id: str, agent_type: str | None) -> None:
        super().__init__(session_id, agent_type)
        self._client = client

    async def _run(self, call: Call[T]) -> T:
        return await self._client._run(call)

    task_create = awaiting(_session.task_create)
    task_update = awaiting(_session.task_update)
    remember = awaiting(_session.remember)
    get = awaiting(_session.get)
    context = awaiting(_session.context)


class AsyncSession(AsyncSubAgentSession):
    """A session's working memory."""

    set_goal = awaiting(_session.set_goal)
    resume = awaiting(_session.resume)
    end = awaiting(_session.end)
    delete = awaiting(_session.delete)

    def for_sub_agent(self, agent_type: str | None = None) -> AsyncSubAgentSession:
        """Gives a handle on the same tasks and facts that cannot replace the goal."""
        return AsyncSubAgentSession(self._client, self.session_id, agent_type or self._agent_type)


class AsyncStore(_store.StoreBase):
    """An open view of the tiered store. Leaving its `async with` block closes it."""

    def __init__(self, client: AsyncCairn, memory_id: str) -> None:
        super().__init__(memory_id)
        self._client = client

    async def _run(self, call: Call[T]) -> T:
        return await self._client._run(call)

    remember = awaiting(_store.remember)
    recall = awaiting(_store.recall)
    store = awaiting(_store.store)
    retrieve = awaiting(_store.retrieve)
    forget = awaiting(_store.forget)
    save = awaiting(_store.save)
    restore = awaiting(_store.restore)
    clear = awaiting(_store.clear)
    close = awaiting(_store.close)

    async def __aenter__(self) -> AsyncStore:
        return self

    async def __aexit__(self, *_: object) -> None:
        with contextlib.suppress(CairnError):  # a store that stays open is collected once it is idle
            await self.close()
