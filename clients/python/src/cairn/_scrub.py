"""Removes the values of sensitive environment variables, which only the client can see."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote_plus

MARKER = "[REDACTED]"

_SHORTEST_VALUE = 8
_SHORTEST_LINE = 24  # of a value with several lines, whose short lines are often mere syntax
_SENSITIVE = re.compile("key|secret|passw(or)?d|passphrase|token|auth|credential|private|jwt")
# These only happen to hold a sensitive word, and their values are names that lessons need.
_HARMLESS = re.compile("xauthority|author(?!i[sz])|goprivate|git_config_key_|keyboard|keymap|keyring_backend|tokenizer")
_COMMON = {"postgres", "password", "localhost", "disabled", "required", "optional", "development", "production"}
_PLAIN_URL = re.compile(r"https?://[^/@?#]+(/[^/?#]{0,15})*")


class Scrubber:
    """Replaces the secret values of one environment."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        found = {
            spelling
            for name, value in environ.items()
            if _is_secret(name.lower(), value.strip())
            for spelling in _spellings(value.strip())
        }
        # Longest first, so that a value inside another leaves none of the longer one.
        self._values = sorted(found, key=len, reverse=True)

    def scrub(self, value: Any) -> Any:
        """Returns a copy of a JSON value with the marker in place of each secret."""
        if isinstance(value, str):
            for secret in self._values:
                value = value.replace(secret, MARKER)
            return value
        if isinstance(value, Mapping):
            return {self.scrub(name): self.scrub(member) for name, member in value.items()}
        if isinstance(value, (list, tuple)):
            return [self.scrub(item) for item in value]
        return value


def _spellings(value: str) -> Iterator[str]:
    yield from (value, quote_plus(value, errors="replace"), json.dumps(value)[1:-1])
    for line in map(str.strip, value.splitlines()):
        if len(line) >= _SHORTEST_LINE and not line.startswith("-----"):
            yield line


def _is_secret(name: str, value: str) -> bool:
    if len(value) < _SHORTEST_VALUE or value in MARKER or not _SENSITIVE.search(_HARMLESS.sub("", name)):
        return False
    return not (value in _COMMON or _is_path(name, value) or _PLAIN_URL.fullmatch(value))


def _is_path(name: str, value: str) -> bool:
    """Tells a path from a Base64 secret that happens to start with a slash."""
    if not value.startswith("/"):
        return value.startswith(("~/", "./", "../"))
    named_as_path = name.rpartition("_")[2] in ("file", "path", "dir", "sock", "socket")
    shaped_as_path = value.count("/") > 1 and (value == value.lower() or "." in value)
    return named_as_path or shaped_as_path or os.path.lexists(value)
