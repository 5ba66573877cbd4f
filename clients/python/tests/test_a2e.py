"""Speaks A2E as the protocol's own client does, using nothing of Cairn's."""

import json
import subprocess
import uuid

import pytest
import requests
from conftest import PATIENCE


class Peer:
    def call(self, kind, **members):
        request_id = uuid.uuid4().hex
        self.send(json.dumps({"type": kind, "id": request_id, "version": "1.0", **members}, ensure_ascii=False))
        reply = json.loads(self.receive())
        assert reply["req_id"] == request_id
        assert None not in reply.values()
        return reply


class WebPeer(Peer):
    def __init__(self, base):
        self.base, self.http, self.lines = base, requests.Session(), None
        self.http.trust_env = False
        session_id = self.http.post(f"{base}/session").json()["session_id"]
        self.http.headers.update({"X-Session-Id": session_id, "Content-Type": "text/plain"})

    def send(self, message):
        assert self.http.post(f"{self.base}/send", data=message.encode()).json() == {"ok": True}

    def receive(self):
        if self.lines is None:  # opened late, so the first reply has to wait for it
            stream = self.http.get(f"{self.base}/stream", stream=True, timeout=PATIENCE)
            self.lines = stream.iter_lines(decode_unicode=True)
        return next((line.removeprefix("data: ") for line in self.lines if line.startswith("data: ")), None)


class PipePeer(Peer):
    def __init__(self, process):
        self.process = process

    def send(self, message):
        self.process.stdin.write(message.encode() + b"\n")
        self.process.stdin.flush()

    def receive(self):
        return self.process.stdout.readline() or None


def converse(peer, token):
    assert peer.call("handshake/req", agent_caps=["streaming"], auth_token=token)["ok"]
    on = {"memory_id": peer.call("memory/init/req", scope={"agent": "planner"})["memory_id"]}
    key, content = {"n": 2**70, "名": "é"}, "naïve \u0085\u2028 🔑"
    entries = [{"key": key, "content": content, "tier": "episodic"}, {"key": {"k": 2}, "content": 1, "tier": "cold"}]
    stored = peer.call("memory/store/req", **on, entries=entries)
    assert stored["stored"] == [key] and "unknown tier" in stored["errors"][0]

    assert peer.call("memory/forget/req", **on, keys=[], tags=[], tier="episodic")["type"] == "error"
    (entry,) = peer.call("memory/retrieve/req", **on, keys=[key], tags=[], tier="", query="")["entries"]
    assert (entry["key"], entry["content"]) == (key, content)
    assert (entry["tags"], entry["score"], entry["ttl"], type(entry["created_at"])) == ([], 1, 0, float)
    assert peer.call("memory/forget/req", **on, keys=[key])["deleted"] == 1
    assert peer.call("memory/retrieve/req", **on)["entries"] == []
    assert peer.call("memory/retrieve/req", memory_id="nothing")["code"] == "memory_not_found"

    peer.send(json.dumps({"type": "shutdown", "id": "last"}))
    assert peer.receive() is None


@pytest.mark.parametrize("path", ["/v1/projects/{}/a2e", "/a2e?project={}", "/a2e"])
def test_over_http(server, project, path):
    peer = WebPeer(server.url + path.format(project))
    converse(peer, server.new_token("planner", project))
    assert peer.http.post(f"{peer.base}/send", data="{}").status_code == 404


def test_over_stdio(server, project):
    environment = server.environment | {"CAIRN_URL": server.url, "CAIRN_TOKEN": server.token}
    command = [server.binary, "a2e", "--project", project]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
        converse(PipePeer(process), "")
        assert process.wait(PATIENCE) == 0


def test_tokens_are_checked_as_on_any_route(server, project):
    peer = WebPeer(f"{server.url}/v1/projects/{project}/a2e")
    for token in ("", "wrong", server.new_token("outsider", "another-project")):
        assert not peer.call("handshake/req", auth_token=token)["ok"]
        assert peer.call("memory/init/req")["code"] == "unauthorized"

    reader = server.post("/v1/tokens", name="reader", kind="person", role="reader", projects=[project])
    assert peer.call("handshake/req", auth_token=reader["token"])["ok"]
    on = {"memory_id": peer.call("memory/init/req")["memory_id"]}
    assert peer.call("memory/retrieve/req", **on)["total"] == 0
    assert peer.call("memory/store/req", **on, entries=[])["code"] == "unauthorized"
    administrator = {"Authorization": f"Bearer {server.token}"}
    peer.http.delete(f"{server.url}/v1/tokens/{reader['id']}", headers=administrator).raise_for_status()
    assert peer.call("memory/retrieve/req", **on)["code"] == "unauthorized"
