import pytest
from conftest import eventually

from cairn import Cairn, CairnError, Entry


def test_large_integers_and_text_come_back_exactly(cairn):
    key = {"id": 2**80 + 1, "名前": "é\u2028🔑"}
    content = {"z": [-(10**400), 0.1, None], "a": "<naïve> \x00 \ud800 \x85"}
    with cairn.open_store() as store:
        store.remember(key, content)
        (entry,) = store.retrieve(keys=[dict(reversed(key.items()))])
        assert (entry.key, entry.content, list(entry.content)) == (key, content, ["z", "a"])
        assert entry.created_at.tzinfo is not None
        assert store.recall({**key, "id": 2**80}, "absent") == "absent"


def nested(depth):
    return [nested(depth - 1)] if depth else 0


def test_bad_entries_are_named_and_the_others_are_stored(cairn):
    bad = {
        "ttl is negative": Entry("k", 1, ttl=-1),
        'unknown tier "cold"': Entry("k", 1, tier="cold"),
        "limit of 1 MiB": Entry("k", "x" * (1 << 20)),
        "over the limit of 1 MiB": Entry("k", "x" * (9 << 20)),
        "nested 101 deep": Entry("k", nested(101)),
        "content is required": {"key": "k"},
    }
    with cairn.open_store() as store:
        result = store.store([Entry("first", nested(100)), *bad.values(), Entry("last", None)])
        assert result.stored == ["first", "last"]
        for place, (cause, error) in enumerate(zip(bad, result.errors, strict=True), start=1):
            assert error.startswith(f"entries[{place}]: ") and cause in error
        assert store.recall("last", "absent") is None
        with pytest.raises(CairnError, match="ttl is negative"):
            store.remember("k", 1, ttl=-5)


def test_more_than_one_message_of_entries_goes_in_and_comes_out(cairn):
    entries = [Entry(f"k{n}", f"{n} " + "word " * 200_000, score=20 - n) for n in range(10)]
    with cairn.open_store() as store:
        assert store.store(entries).errors == []
        assert [entry.content for entry in store.retrieve()] == [entry.content for entry in entries]


def test_tiers_are_shared_as_far_as_they_should_be(cairn):
    def keys(namespace, agent):
        with cairn.open_store(namespace, {"agent": agent}) as other:
            return sorted(entry.key for entry in other.retrieve())

    with cairn.open_store("notes", {"agent": "planner"}) as store:
        store.store(Entry(tier, 1, tier) for tier in ("working", "episodic", "semantic"))
        assert keys("notes", "planner") == ["episodic", "semantic"]
        assert keys("notes", "critic") == ["semantic"]
        assert keys("other", "planner") == []
    with pytest.raises(CairnError, match="unknown memory_id") as raised:
        store.recall("working")
    assert raised.value.status == 404


def test_a_memory_id_is_useless_to_another_user(server, cairn, options):
    token = server.new_token("reviewer", cairn.project)
    with (
        cairn.open_store() as store,
        Cairn(**options | {"token": token}) as other,
        pytest.raises(CairnError, match="unknown memory_id"),
    ):
        other.store(store.memory_id).retrieve()


def test_search_forget_snapshots_and_expiry(cairn):
    with cairn.open_store() as store:
        store.remember("a", "The database refuses connections after midnight", tags=["ops"])
        store.remember("b", "Invoices are rounded to whole cents", "episodic", score=0.4)
        assert store.retrieve(query="billing precision")[0].key == "b"
        assert [entry.key for entry in store.retrieve(min_score=0.5)] == ["a"]
        assert store.save("both") == 2
        for selection in ({}, {"keys": [], "tier": "working"}, {"tier": "cold"}):
            with pytest.raises(CairnError):
                store.forget(**selection)
        assert (store.forget(tags=["ops"]), store.clear(), store.restore("both")) == (1, 1, 2)
        with pytest.raises(CairnError, match='unknown snapshot "neither"'):
            store.restore("neither")
        store.remember("brief", 1, ttl=1)
        eventually(lambda: store.recall("brief") is None)
