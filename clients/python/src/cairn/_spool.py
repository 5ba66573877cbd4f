"""Sends events from a background thread, keeping each on disk until Cairn has it."""

from __future__ import annotations

import atexit
import contextlib
import logging
import os
import tempfile
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path

from ._calls import log
from ._errors import CairnError, CairnUnavailableError

_MAX_BYTES = 256 << 20
_FIRST_RETRY, _LAST_RETRY = 0.25, 30.0
CLOSE_TIMEOUT = 2.0


class InvalidEventError(CairnError):
    """Cairn will never accept the event."""


class Spool:
    """A folder of unsent events. Processes may share one, because sending an event twice is harmless."""

    def __init__(self, folder: Path, send: Callable[[bytes], None]) -> None:
        self._folder = folder
        self._send = send
        self._reset()
        if self._waiting():
            self._wake()

    def _reset(self) -> None:
        self._process = os.getpid()
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._asked = self._tried = 0  # rounds of sending that were asked for, and that are over
        self._bytes = 0
        self._last_failure = ""
        self._closed = False

    def add(self, event: bytes) -> None:
        if self._bytes + len(event) > _MAX_BYTES:
            raise CairnUnavailableError(f"{self._folder} holds its limit of {_MAX_BYTES >> 20} MiB of unsent turns")
        try:
            self._write(event)
        except OSError:  # a read-only home folder, as in many containers
            self._folder = Path(tempfile.mkdtemp(prefix="cairn-spool-"))
            self._write(event)
        self._bytes += len(event)
        self._wake()

    def _write(self, event: bytes) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = self._folder / f"{time.time_ns():020}-{uuid.uuid4().hex[:8]}.draft"
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(event)
        draft.rename(draft.with_suffix(".json"))

    def flush(self, timeout: float) -> bool:
        """Tries now to send everything, and says whether nothing is left."""
        if self._waiting():
            round_asked = self._wake()
            with self._changed:
                self._changed.wait_for(lambda: self._tried >= round_asked, timeout)
        return not self._waiting()

    def close(self) -> bool:
        """Tries briefly to send what is left, ends the thread, and says whether everything was sent."""
        atexit.unregister(self.close)
        if self._thread is None or self._process != os.getpid():
            return True
        sent = self.flush(CLOSE_TIMEOUT)
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        return sent

    def _waiting(self) -> list[Path]:
        try:
            return sorted(self._folder.glob("*.json"))
        except OSError:
            return []

    def _wake(self) -> int:
        if self._process != os.getpid():  # a forked child inherits no thread
            self._reset()
        with self._changed:
            self._asked += 1
            self._closed = False
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="cairn-spool", daemon=True)
                self._thread.start()
                atexit.register(self.close)
            self._changed.notify_all()
            return self._asked

    def _work(self) -> None:
        retry_in: float | None = None
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or self._asked > self._tried, retry_in)
                if self._closed:
                    self._thread = None
                    return
                round_asked = self._asked
            retry_in = None if self._drain() else min(2 * retry_in if retry_in else _FIRST_RETRY, _LAST_RETRY)
            with self._changed:
                self._tried = round_asked
                self._changed.notify_all()

    def _drain(self) -> bool:
        for path in self._waiting():
            try:
                self._send(path.read_bytes())
            except FileNotFoundError:  # another process sent it
                continue
            except InvalidEventError as error:
                log.warning("Cairn refused a turn, which is dropped: %s", error)
            except (CairnError, OSError) as error:
                self._report(error)
                self._bytes = sum(_size(path) for path in self._waiting())
                return False
            with contextlib.suppress(OSError):
                path.unlink()
        self._bytes = 0
        self._last_failure = ""
        return True

    def _report(self, error: Exception) -> None:
        # An outage is expected and passes. Anything else needs someone to act, and is said once.
        is_news = not isinstance(error, CairnUnavailableError) and str(error) != self._last_failure
        self._last_failure = str(error)
        log.log(logging.WARNING if is_news else logging.INFO, "keeping unsent turns in %s: %s", self._folder, error)


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0
