import asyncio
import http.server
import re
import socket
import stat
import threading
import time

import pytest
from conftest import PATIENCE, eventually

from cairn import AsyncCairn, Cairn, CairnError, CairnUnavailableError

RULE = "Never store money as floats; always use integer cents."


def history(server, project, query):
    return server.post(f"/v1/projects/{project}/history/search", query=query)["results"]


def test_a_published_turn_becomes_a_cue(server, cairn, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "plain words of passage")
    cairn.publish_turn("Understood. I signed in with plain words of passage.", prompt=RULE, session_id="s1")
    assert cairn.flush(PATIENCE)
    (cue,) = eventually(lambda: cairn.cues("Should I store money as a float?").cues)
    assert "integer cents" in cue.content and cue.score > 0
    assert "integer cents" in cairn.briefing().text
    assert cairn.session("s2").context("Should I store money as a float?").served == [cue.id]
    (turn,) = history(server, cairn.project, "signed in")
    assert "[REDACTED]" in turn["text"] and "passage" not in turn["text"]


def test_an_outage_loses_nothing(server, options, tmp_path):
    with Cairn(**options) as cairn:
        store = cairn.open_store()
        store.remember("cursor", 42)
        cairn.session("s1").set_goal("Outlast the restart")
        server.stop()
        try:
            assert (cairn.cues("anything").cues, cairn.briefing().text) == ([], "")
            assert (cairn.session("s1").context("anything").text, cairn.agent("builder").recall()) == ("", [])
            for explicit in (lambda: store.recall("cursor"), lambda: cairn.session("s1").remember("A fact")):
                with pytest.raises(CairnUnavailableError, match=server.url):
                    explicit()
            event_id = cairn.publish_turn("The lighthouse keeps its lamp lit.")
            assert not cairn.flush(PATIENCE)
            (spooled,) = tmp_path.rglob("*.json")
            assert stat.S_IMODE(spooled.stat().st_mode) == 0o600
            cairn.close()
        finally:
            server.start()

    with Cairn(**options) as later:
        assert later.store(store.memory_id).recall("cursor") == 42
        assert later.session("s1").get().goal == "Outlast the restart"
        assert eventually(lambda: history(server, later.project, "lighthouse"))[0]["event_id"] == event_id
        eventually(lambda: not spooled.exists())


def test_a_server_that_hangs_does_not_hold_up_a_prompt():
    async def ask(url):
        async with AsyncCairn(url, "token", project="shop", prompt_timeout=0.05, timeout=PATIENCE) as cairn:
            return await cairn.cues("anything")

    with socket.create_server(("127.0.0.1", 0)) as silent:
        url, began = f"http://127.0.0.1:{silent.getsockname()[1]}", time.monotonic()
        with Cairn(url, "token", project="shop", prompt_timeout=0.05, timeout=PATIENCE) as cairn:
            cairn.publish_turn("Nobody is listening.")
            assert cairn.cues("anything").text == asyncio.run(ask(url)).text == ""
        assert time.monotonic() - began < PATIENCE / 4


@pytest.mark.parametrize("status", [200, 302, 400, 413])
def test_a_turn_waits_until_cairn_itself_answers(status, tmp_path, caplog):
    accepted = []

    class Proxy(http.server.BaseHTTPRequestHandler):
        answer = status

        def do_POST(self):
            event = self.rfile.read(int(self.headers["Content-Length"]))
            if self.answer == 202:
                accepted.append(event)
            self.send_response(self.answer)
            self.end_headers()
            self.wfile.write(b"<html>Sign in</html>")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        with Cairn(f"http://127.0.0.1:{proxy.server_port}", "token", project="shop") as cairn:
            cairn.publish_turn("The lighthouse keeps its lamp lit.")
            assert not cairn.flush(PATIENCE)
            assert len(list(tmp_path.rglob("*.json"))) == 1
            assert f"answered {status}" in caplog.text
            Proxy.answer = 202
            assert cairn.flush(PATIENCE)
        proxy.shutdown()
    assert b"lighthouse" in accepted[0]


def test_a_lesson_says_when_it_applies(cairn):
    lesson = cairn.agent("builder").remember(RULE, applies_when=["add a price"], always=True)
    assert (lesson.applies_when, lesson.always, lesson.triggers.paths) == (["add a price"], True, [])
    assert lesson.evidence[0].source == "/agents/builder"


def test_remarks_travel_with_a_turn(cairn, caplog):
    cairn.publish_turn("Done.", remarks=["Looking at the lamp."] * 1001)
    assert cairn.flush(PATIENCE)
    assert "1001 remarks" in caplog.text


def test_a_refused_turn_does_not_block_the_next(server, cairn, caplog):
    cairn.publish_turn()
    cairn.publish_turn("The lighthouse keeps its lamp lit.")
    assert cairn.flush(PATIENCE)
    assert "refused a turn" in caplog.text
    eventually(lambda: history(server, cairn.project, "lighthouse"))


def test_a_bad_token_is_logged_by_reads_and_raised_by_writes(options, caplog):
    with Cairn(**options | {"token": "wrong"}) as cairn:
        assert cairn.cues("anything").cues == []
        assert "token" in caplog.text
        with pytest.raises(CairnError) as raised:
            cairn.session("s1").set_goal("Anything")
        assert raised.value.status == 401


def test_agents_of_a_type_share_lessons(options, monkeypatch):
    monkeypatch.setenv("CAIRN_AGENT_TYPE", "reviewer")
    with Cairn(**options) as cairn, cairn.agent() as author:
        assert re.fullmatch("reviewer_[0-9a-f]{8}", author.agent_id)
        lesson = author.remember("Check that every migration can be rolled back.", tags=["sql"], confidence=0.9)
        for _ in range(3):
            cairn.agent().validate(lesson.id, 1.0)
        with cairn.agent() as peer:
            assert peer.apply(lesson.id, "successful").application_count == 1
            for found in (peer.recall(), peer.search("migration"), peer.learn_from_others(), peer.best_practices()):
                assert [memory.id for memory in found] == [lesson.id]
            assert peer.cues("Can this migration be rolled back?").served == [lesson.id]
        assert cairn.agent("builder").recall() == []
