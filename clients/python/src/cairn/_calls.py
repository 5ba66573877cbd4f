"""Describes a request once, so that the blocking and the asyncio client can both make it."""

from __future__ import annotations

import functools
import json
import logging
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar
from urllib.parse import quote

import httpx

from ._errors import CairnError, CairnUnavailableError

log = logging.getLogger("cairn")

P = ParamSpec("P")
T = TypeVar("T")
Owner = TypeVar("Owner")


@dataclass(frozen=True)
class Call(Generic[T]):
    """A request under a project's URL, and how to read its reply."""

    method: str
    path: str
    parse: Callable[[Any], T]
    body: Mapping[str, Any] | None = None
    query: Mapping[str, Any] = field(default_factory=dict)
    # A read for a prompt has one: it gives up quickly, and answers with this instead of raising.
    fallback: Callable[[], T] | None = None

    def read(self, response: httpx.Response) -> T:
        if not response.is_success:
            raise refusal(response)
        try:
            return self.parse(response.json() if response.content else {})
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise CairnError(f"{response.url} did not answer as Cairn does: {error}", response.status_code) from error

    def recover(self, error: CairnError) -> T:
        if self.fallback is None:
            raise error
        # An outage is expected and passes; anything else needs someone to act.
        level = logging.INFO if isinstance(error, CairnUnavailableError) else logging.WARNING
        log.log(level, "going on without %s: %s", self.path, error)
        return self.fallback()


def present(**members: Any) -> dict[str, Any]:
    """Leaves out what the caller did not give, so that the server's defaults apply."""
    return {name: value for name, value in members.items() if value is not None}


def segment(name: str, value: str) -> str:
    """Escapes a value that is one part of a path."""
    if not value:
        raise CairnError(f"{name} is empty")
    return quote(value, safe="").replace(".", "%2E")


def encode(value: Any) -> bytes:
    return json.dumps(value, allow_nan=False, separators=(",", ":")).encode()


def stated_reason(response: httpx.Response) -> str | None:
    """Gives the reason in one of Cairn's own refusals. A proxy's page has none."""
    try:
        problem = response.json()
        causes = [f"{cause.get('location', '')}: {cause['message']}" for cause in problem.get("errors") or []]
        return "; ".join([problem["detail"], *causes])
    except (ValueError, TypeError, LookupError, AttributeError):
        return None


def refusal(response: httpx.Response) -> CairnError:
    status = response.status_code
    message = stated_reason(response) or f"{response.url} answered {status} {response.reason_phrase}"
    passing = status in (408, 429) or status >= 500
    return (CairnUnavailableError if passing else CairnError)(message, status)


class _Blocking(Protocol):
    def _run(self, call: Call[T]) -> T: ...


class _Awaiting(Protocol):
    async def _run(self, call: Call[T]) -> T: ...


def blocking(describe: Callable[Concatenate[Owner, P], Call[T]]) -> Callable[Concatenate[_Blocking, P], T]:
    """Turns a function that describes a call into a method that makes it."""

    @functools.wraps(describe)
    def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Any:
        return self._run(describe(self, *args, **kwargs))

    return method


def awaiting(
    describe: Callable[Concatenate[Owner, P], Call[T]],
) -> Callable[Concatenate[_Awaiting, P], Coroutine[Any, Any, T]]:
    """Turns a function that describes a call into a coroutine method that makes it."""

    @functools.wraps(describe)
    async def method(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Any:
        return await self._run(describe(self, *args, **kwargs))

    return method
