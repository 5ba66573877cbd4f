import asyncio
import json
import subprocess

import pytest

from cairn import AsyncCairn, Cairn, CairnError


@pytest.mark.parametrize("session_id", ["s1", "team/a b?c#é%2F", ".."])
def test_the_four_actions_and_an_episode(cairn, session_id):
    session = cairn.session(session_id)
    session.set_goal("Make exports resumable")
    session.task_update(session.task_create("Find where it dies").task_id, "completed")
    assert session.remember("export/job.go reads 500 rows").changed
    assert not session.remember("export/job.go reads 500 rows").changed
    memory = session.get()
    assert memory.text == (
        "# Working Memory\n## Goal\nMake exports resumable\n\n"
        "## Todos\n- [x] t1: Find where it dies (completed)\n\n## Facts\n- export/job.go reads 500 rows"
    )
    assert (memory.todos[0].status, memory.entities) == ("completed", ["export/job.go"])
    session.end("Stopped at the cursor")
    assert [(listed.session_id, listed.ended) for listed in cairn.sessions()] == [(session_id, True)]
    assert "Stopped at the cursor" in session.resume().text
    session.delete()
    assert session.get().text == ""


def test_a_sub_agent_shares_the_session_but_cannot_replace_its_goal(cairn):
    session = cairn.session("s1")
    session.set_goal("Make exports resumable")
    sub = session.for_sub_agent()
    sub.remember("Pages hold 500 rows")
    assert (sub.get().goal, session.get().facts) == ("Make exports resumable", ["Pages hold 500 rows"])
    assert not any(hasattr(sub, name) for name in ("set_goal", "end", "delete"))


def test_unknown_tasks_and_statuses_are_named(cairn):
    session = cairn.session("s1")
    session.task_create("Only")
    with pytest.raises(CairnError, match='unknown task "t9"'):
        session.task_update("t9", "blocked")
    with pytest.raises(CairnError, match='unknown status "done"'):
        session.task_update("t1", "done")


def test_only_a_service_may_act_for_another_user(server, options):
    service = options | {"token": server.new_token("runtime", options["project"], kind="service")}
    with (
        Cairn(**service, user_id="author") as author,
        Cairn(**service, user_id="reviewer") as reviewer,
        Cairn(**options, user_id="author") as administrator,
    ):
        author.session("s1").set_goal("A private goal")
        assert author.session("s1").get().goal == "A private goal"
        assert "A private goal" in author.session("s1").context("go on").text
        for other in (reviewer, administrator):
            assert (other.session("s1").get().text, other.session("s1").context("go on").text) == ("", "")


def test_twenty_async_sub_agents_get_distinct_numbers(options):
    async def work():
        async with AsyncCairn(**options) as cairn:
            sub = cairn.session("s1").for_sub_agent()
            changes = await asyncio.gather(*(sub.task_create(f"Part {n}") for n in range(20)))
            async with await cairn.open_store() as store:
                await store.remember("ids", [change.task_id for change in changes])
                return await store.recall("ids")

    assert sorted(asyncio.run(work())) == sorted(f"t{n}" for n in range(1, 21))


def test_the_goal_command_shares_the_session(server, cairn):
    def goal(*arguments):
        command = [server.binary, "goal", "--project", cairn.project, "--session", "s1", *arguments]
        environment = server.environment | {"CAIRN_URL": server.url, "CAIRN_TOKEN": server.token}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout

    goal("Ship", "the", "export")
    assert goal() == cairn.session("s1").get().text + "\n"
    assert json.loads(goal("--json"))["goal"] == "Ship the export"
