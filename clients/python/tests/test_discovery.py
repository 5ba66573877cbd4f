import json
import subprocess

import pytest

from cairn import Cairn, CairnError


def run(folder, *command, **options):
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True, **options).stdout


@pytest.mark.parametrize(
    ("remote", "settings"),
    [
        (None, None),
        ("git@example.com:Team/Web.Shop.git", None),
        ("https://example.com/org/proj/_git/Café", None),
        ("../elsewhere.git", None),
        (None, "# ours\r\nproject: 'named' # for ever\r\n".encode("utf-16")),
    ],
)
def test_the_client_and_the_command_agree_on_server_and_project(server, tmp_path, monkeypatch, remote, settings):
    root = tmp_path / "My Shop"
    (root / "src").mkdir(parents=True)
    run(root, "git", "init", "-q")
    run(tmp_path, "git", "init", "-q", "--bare", "elsewhere.git")
    if remote:
        run(root, "git", "remote", "add", "origin", remote)
    if settings:
        (root / ".cairn.yaml").write_bytes(settings)
    monkeypatch.chdir(root / "src")
    monkeypatch.setenv("CAIRN_DATA_DIR", str(server.folder / "data"))

    with Cairn() as cairn:
        cairn.session("s1").set_goal(str(tmp_path))
    assert json.loads(run(".", server.binary, "goal", "--session", "s1", "--json"))["goal"] == str(tmp_path)


def test_a_saved_login_is_used_only_for_its_own_server(server, project):
    run(".", server.binary, "login", server.url, input=server.new_token("author", project))
    with Cairn(project=project) as cairn:
        assert cairn.sessions() == []
    elsewhere = server.url.replace("127.0.0.1", "localhost")
    with Cairn(elsewhere, project=project) as cairn, pytest.raises(CairnError) as raised:
        cairn.sessions()
    assert raised.value.status == 401


def test_outside_a_repository_the_error_gives_the_ways_to_name_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CairnError, match="CAIRN_PROJECT"):
        Cairn()
