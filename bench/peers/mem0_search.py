"""Time mem0's search. Standard input has {memories: [{text, vector}], queries}; the reply is {ms: [...]}.

mem0 is configured by eval/peer_mem0.py under CAIRN_SHARED. Adding memories one by one would take many minutes, so they
go straight into its vector store, with the fields that Memory.add gives them. Searches take the ordinary path.
"""

import datetime
import functools
import hashlib
import importlib
import json
import sys
import time
import uuid

PROJECT = "bench"


def main() -> None:
    request = json.load(sys.stdin)
    peer = importlib.import_module("peer_mem0").Mem0()
    lemmas = functools.cache(importlib.import_module("mem0.utils.lemmatization").lemmatize_for_bm25)
    now = datetime.datetime.now(datetime.UTC).isoformat()
    memories = request["memories"]
    payloads = [
        {
            "data": memory["text"],
            "text_lemmatized": " ".join(map(lemmas, memory["text"].removesuffix(".").split(". "))),
            "hash": hashlib.md5(memory["text"].encode(), usedforsecurity=False).hexdigest(),
            "user_id": PROJECT,
            "role": "user",
            "created_at": now,
            "updated_at": now,
        }
        for memory in memories
    ]
    store = peer.store(PROJECT).vector_store
    store.insert([memory["vector"] for memory in memories], payloads, [str(uuid.uuid4()) for _ in memories])

    # The first search loads the models, and shows that what was inserted can be found.
    if memories[0]["text"] not in [found["memory"] for found in peer.search(PROJECT, memories[0]["text"], 20)]:
        sys.exit("mem0 did not find a memory by its own text")
    millis = []
    for query in request["queries"]:
        start = time.perf_counter()
        peer.cues(PROJECT, query)
        millis.append(1000 * (time.perf_counter() - start))
    print(json.dumps({"ms": millis}))


if __name__ == "__main__":
    main()
