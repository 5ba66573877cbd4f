"""The calls of the tiered store."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, TypeVar

from ._calls import Call, present, segment
from ._errors import CairnError
from ._models import Stored
from ._values import Entry, Key, Tier, load

T = TypeVar("T")


class StoreBase:
    def __init__(self, memory_id: str) -> None:
        self.memory_id = memory_id
        self._path = "/stores/" + segment("memory_id", memory_id)


def _operate(store: StoreBase, operation: str, parse: Callable[[Any], T], **arguments: Any) -> Call[T]:
    return Call("POST", f"{store._path}/{operation}", parse, present(**arguments))


def _to_wire(entry: Entry | Mapping[str, Any]) -> Mapping[str, Any]:
    if not isinstance(entry, Entry):
        return entry
    return {name: getattr(entry, name) for name in ("key", "content", "tier", "tags", "source", "score", "ttl")}


def store(self: StoreBase, entries: Iterable[Entry | Mapping[str, Any]]) -> Call[Stored]:
    """Writes a batch in one round trip. A bad entry is reported in `errors`, and the others are stored."""
    return _operate(self, "store", partial(load, Stored), entries=[_to_wire(entry) for entry in entries])


def retrieve(
    self: StoreBase,
    *,
    keys: Sequence[Key] | None = None,
    tags: Sequence[str] | None = None,
    tier: Tier | None = None,
    min_score: float | None = None,
    query: str | None = None,
    limit: int | None = None,
) -> Call[list[Entry]]:
    """Gives the entries that match every filter: the most similar to `query` first, or else by score."""

    def parse(reply: Any) -> list[Entry]:
        if reply.get("truncated"):
            raise CairnError(f"the entries do not fit in one reply: ask for at most {reply['total']}")
        return [load(Entry, entry) for entry in reply["entries"]]

    return _operate(
        self, "retrieve", parse, keys=keys, tags=tags, tier=tier, min_score=min_score, query=query, limit=limit
    )


def forget(
    self: StoreBase, *, keys: Sequence[Key] | None = None, tags: Sequence[str] | None = None, tier: Tier | None = None
) -> Call[int]:
    """Deletes the entries that match every filter, and counts them. A tier alone clears that tier."""
    # The server reads an empty list as no filter, which would turn "none of these" into the whole tier.
    if not keys and not tags and (keys is not None or tags is not None):
        raise CairnError("forget was given an empty list; to clear a tier, give only the tier")
    return _operate(self, "forget", itemgetter("deleted"), keys=keys, tags=tags, tier=tier)


def remember(
    self: StoreBase,
    key: Key,
    value: Any,
    tier: Tier = "working",
    tags: Sequence[str] = (),
    score: float = 1.0,
    ttl: int = 0,
) -> Call[None]:
    """Writes one value, and raises if it is refused."""

    def parse(reply: Any) -> None:
        if reply["errors"]:
            raise CairnError(reply["errors"][0].removeprefix("entries[0]: "), 422)

    return _operate(self, "store", parse, entries=[_to_wire(Entry(key, value, tier, tags, score=score, ttl=ttl))])


def recall(self: StoreBase, key: Key, default: Any = None, *, tier: Tier = "working") -> Call[Any]:
    """Gives the value under a key, or `default` if there is none."""

    def parse(reply: Any) -> Any:
        return reply["entries"][0]["content"] if reply["entries"] else default

    return _operate(self, "retrieve", parse, keys=[key], tier=tier)


def save(self: StoreBase, name: str) -> Call[int]:
    """Copies this store's own entries to a snapshot, and counts them."""
    return _operate(self, "save", itemgetter("entries"), name=name)


def restore(self: StoreBase, name: str) -> Call[int]:
    """Replaces this store's own entries with a snapshot's, and counts them."""
    return _operate(self, "restore", itemgetter("entries"), name=name)


def clear(self: StoreBase) -> Call[int]:
    """Deletes this store's own entries, and counts them."""
    return _operate(self, "clear", itemgetter("deleted"))


def close(self: StoreBase) -> Call[None]:
    """Closes the store, which drops its working tier."""
    return _operate(self, "close", lambda _: None)


def opening(namespace: str, scope: Mapping[str, str] | None, metadata: Mapping[str, Any] | None) -> Call[str]:
    return Call(
        "POST", "/stores", itemgetter("memory_id"), present(namespace=namespace, scope=scope, metadata=metadata)
    )
