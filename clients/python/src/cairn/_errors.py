"""The exceptions that the client raises."""

from __future__ import annotations


class CairnError(Exception):
    """Cairn refused a request. `status` is the HTTP status, if it came to that."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class CairnUnavailableError(CairnError):
    """Cairn could not be reached, or cannot answer now. The same request may succeed later."""
