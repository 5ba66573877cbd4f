"""What every handle of one client shares: the server, the project, the scrubber and the spool."""

from __future__ import annotations

import functools
import hashlib
import os
import ssl
from pathlib import Path
from typing import Any

import httpx

from ._calls import Call, encode, present, refusal, segment, stated_reason
from ._discovery import Server, find_server, state_folder
from ._errors import CairnError, CairnUnavailableError
from ._project import project_of
from ._scrub import Scrubber
from ._spool import InvalidEventError, Spool

_SEND_TIMEOUT = 10.0


class Link:
    def __init__(
        self,
        url: str | None,
        token: str | None,
        project: str | None,
        user_id: str | None,
        timeout: float,
        prompt_timeout: float,
    ) -> None:
        self.project = project or project_of(Path.cwd())
        self.user_id = user_id
        self._find = functools.partial(find_server, url, token)
        self._timeout, self._prompt_timeout = timeout, prompt_timeout
        self._server = self._find()
        self._lost = not self._server.token
        self._sender: httpx.Client | None = None
        # Turns wait for the server and token that they were meant for, and no other.
        identity = f"{self.server.identity}\n{self.project}"
        self.spool = Spool(state_folder() / hashlib.sha256(identity.encode()).hexdigest()[:16], self._send_event)

    @property
    def server(self) -> Server:
        """Looks again after a failure, since a local server may start later, or come back on another port."""
        if self._lost and (found := self._find()).identity == self._server.identity:
            self._server, self._lost = found, not found.token
        return self._server

    def http_options(self) -> dict[str, Any]:
        local = httpx.URL(self.server.url).host in ("127.0.0.1", "localhost", "::1")
        trusted = _trust(self.server.ca_file, self.server.cert_file)
        return {"verify": trusted, "trust_env": not local}  # no proxy can reach loopback

    def request(self, call: Call[Any]) -> dict[str, Any]:
        """Gives the arguments of `httpx.Client.request` for a call."""
        body = None if call.body is None else encode(self.scrub(call.body))
        return {
            "method": call.method,
            "url": f"{self.server.url}/v1/projects/{segment('project', self.project)}{call.path}",
            "params": {**call.query, **present(user_id=self.user_id)},
            "content": body,
            "headers": self._headers("application/json"),
            "timeout": self._timeout if call.fallback is None else self._prompt_timeout,
        }

    @staticmethod
    def scrub(value: Any) -> Any:
        # The environment is read each time, because programs often load their keys after start-up.
        return Scrubber(os.environ).scrub(value)

    def unreachable(self, error: httpx.HTTPError) -> CairnUnavailableError:
        url, self._lost = self._server.url, True
        return CairnUnavailableError(f"reach Cairn at {url}: {str(error) or type(error).__name__}")

    def _headers(self, content_type: str) -> dict[str, str]:
        authorization = f"Bearer {self.server.token}" if self.server.token else None
        return present(**{"Content-Type": content_type, "Authorization": authorization})

    def _send_event(self, event: bytes) -> None:
        """Returns only if Cairn itself accepts the event, and calls it invalid only if Cairn itself does."""
        self._sender = self._sender or httpx.Client(timeout=_SEND_TIMEOUT, **self.http_options())
        headers = self._headers("application/cloudevents+json")
        try:
            response = self._sender.post(f"{self.server.url}/v1/events", content=event, headers=headers)
        except httpx.HTTPError as error:
            raise self.unreachable(error) from error
        status = response.status_code
        if status == 202:
            return
        if response.is_success:  # a sign-in page in front of the server answers 200, and has kept nothing
            raise CairnError(f"{self.server.url} answered {status}, which Cairn would not: check the address", status)
        if status in (400, 413, 422) and (reason := stated_reason(response)):
            raise InvalidEventError(reason, status)
        raise refusal(response)

    def close(self) -> None:
        if self.spool.close() and self._sender is not None:
            self._sender.close()
            self._sender = None


@functools.cache  # loading the usual authorities is slow
def _trust(ca_file: str, cert_file: str) -> ssl.SSLContext:
    try:
        if cert_file:  # its names are for other machines, and need not cover loopback
            context = ssl.create_default_context(cafile=cert_file)
            context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
            context.check_hostname = False
            return context
        context = httpx.create_ssl_context()
        if ca_file:
            context.load_verify_locations(ca_file)
        return context
    except OSError as error:
        raise CairnError(f"read the certificates in {cert_file or ca_file}: {error}") from error
