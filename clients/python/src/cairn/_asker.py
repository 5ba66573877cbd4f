"""What both a client and an agent's handle can do: publish a turn, and ask what an agent should be told."""

from __future__ import annotations

import os
import secrets
import uuid
from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from functools import partial

from ._calls import Call, encode, log, present
from ._errors import CairnError
from ._link import Link
from ._models import Briefing, Cues, SessionSummary
from ._values import Step, load


class Asker:
    def __init__(self, link: Link, agent_type: str | None, agent_id: str | None = None) -> None:
        self._link = link
        self.agent_type = agent_type or os.environ.get("CAIRN_AGENT_TYPE", "").strip() or None
        self.agent_id = agent_id or (f"{self.agent_type}_{secrets.token_hex(4)}" if self.agent_type else None)

    @property
    def project(self) -> str:
        """The project that every call is about."""
        return self._link.project

    def publish_turn(
        self,
        text: str | None = None,
        *,
        prompt: str | None = None,
        steps: Sequence[Step] | None = None,
        remarks: Sequence[str] | None = None,
        session_id: str | None = None,
        run_id: str | None = None,
        branch: str | None = None,
        files: Sequence[str] | None = None,
        facets: Mapping[str, str] | None = None,
        served: Sequence[str] | None = None,
        event_id: str | None = None,
    ) -> str:
        """Hands a turn over to be learnt from, and gives its event's id.

        `remarks` are what the agent said between its tool calls.
        It waits for no network and raises for no outage: the turn is kept on disk until Cairn has it.
        """
        event_id = event_id or uuid.uuid4().hex
        turn = present(
            text=text,
            prompt=prompt,
            steps=steps,
            remarks=remarks,
            session_id=session_id,
            run_id=run_id,
            branch=branch,
            files=files,
            facets=facets,
            served=served,
        )
        sender = present(user_id=self._link.user_id, agent_type=self.agent_type, agent_id=self.agent_id)
        event = {
            "specversion": "1.0",
            "type": "cairn.response.persisted",
            "source": "cairn-python",
            "id": event_id,
            "time": datetime.now(timezone.utc).isoformat(),
            "datacontenttype": "application/json",
            "data": {"project": self.project, **self._link.scrub(turn), **sender},
        }
        try:
            self._link.spool.add(encode(event))
        except (OSError, CairnError) as error:
            log.warning("turn %s could not be kept for sending, and is dropped: %s", event_id, error)
        return event_id


def cues(
    self: Asker,
    query: str | None = None,
    *,
    files: Sequence[str] | None = None,
    command: str | None = None,
    error: str | None = None,
    session_id: str | None = None,
    limit: int | None = None,
    type: str | None = None,
    category: str | None = None,
    tags: Sequence[str] | None = None,
    max_tokens: int | None = None,
) -> Call[Cues]:
    """Gives the lessons that fit a prompt, file, command or error; none when nothing does, or Cairn is down."""
    about = present(query=query, files=files, command=command, error=error, type=type, category=category, tags=tags)
    rest = present(session_id=session_id, limit=limit, max_tokens=max_tokens, agent_type=self.agent_type)
    return Call("POST", "/cues", partial(load, Cues), about | rest, fallback=Cues)


def briefing(
    self: Asker,
    *,
    session_id: str | None = None,
    limit: int | None = None,
    category: str | None = None,
    max_tokens: int | None = None,
) -> Call[Briefing]:
    """Gives what to know before starting; nothing when Cairn is down."""
    body = present(
        session_id=session_id, limit=limit, category=category, max_tokens=max_tokens, agent_type=self.agent_type
    )
    return Call("POST", "/briefing", partial(load, Briefing), body, fallback=Briefing)


def sessions(self: Asker, limit: int | None = None) -> Call[list[SessionSummary]]:
    """Lists one's own sessions that have working memory, the latest first."""
    return Call(
        "GET",
        "/sessions",
        lambda reply: [load(SessionSummary, session) for session in reply["sessions"]],
        query=present(limit=limit),
    )
