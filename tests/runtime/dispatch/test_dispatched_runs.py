import asyncio

from scenes import BUILD, PLAN, item, plans, stage, verdict, writes
from scratch import eventually
from sites import is_alive

TEST = "from a import A\n\ndef test_a():\n    assert A\n"


def history(server):
    """Every activity as the server has it, with its payloads."""
    from temporalio.client import Client

    async def read():
        client = await Client.connect(server.address)
        everything = dict.fromkeys(("include_input", "include_outcome", "include_heartbeat_details"), True)
        handles = [client.get_activity_handle(it.activity_id) async for it in client.list_activities("")]
        described = [await handle.describe(**everything) for handle in handles]
        return [f"{it.raw_info}{it.raw_input}{it.raw_outcome}" for it in described]

    return asyncio.run(read())


def test_a_run_gives_the_same_tree_here_and_on_workers(project, farm):
    project.write("a.py", "A = 1\n")
    project.write("old.txt", "Old.\n")
    project.write("test_a.py", TEST)
    project.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    more_than_temporal_takes = f"seq 5000 | tee survey.txt | sed s/^/line-{'x' * 500}/"
    project.blueprint(
        PLAN,
        stage("survey", run=more_than_temporal_takes, artifacts=["survey.txt"]),
        BUILD | {"needs": ["plan", "survey"], "gates": ["tests"]},
        stage("review", "judge", needs=["build"]),
    )
    project.write("README.md", "Not committed yet.\n")
    slip = {"write": {"b.py": "B = 1\n", "stray.txt": "x"}, "handoff": {"files": ["b.py"]}}
    project.script(
        {
            "plan": plans(item("a", "a.py", "old.txt"), item("b", "b.py")),
            "build/a": writes(
                "a.py", "A = 2\n", sh="rm old.txt; wc -l <survey.txt | sed s/^/#/ >>a.py", after=["build/b"]
            ),
            "build/b": [
                slip | {"after": ["build/a"]},
                {"sh": "chmod +x b.py", "handoff": {"files": ["b.py"]}},
            ],
            "review": verdict("pass"),
        }
    )
    here = project.live().passed()
    (project.desk / "calls.jsonl").write_text("")
    farm.hire("ada", "bo", options=("--slots", "1"))

    # This machine's interpreter is at a path that is no good on a worker.
    (project.folder / "venv/bin").mkdir(parents=True)
    (project.folder / "venv/bin/python").touch()
    env = {"VIRTUAL_ENV": str(project.folder / "venv"), "DEPLOY_TOKEN": "made-up-token-value"}
    there = farm.live(task="Build the zeppelin with made-up-token-value", env=env).passed()

    assert there.json["verified"] and there.json["tree"] == here.json["tree"]
    assert project.show(there, "a.py") == "A = 2\n#5000\n"
    assert there.categories("build/b") == ["ownership"]
    assert {call["env"]["HOME"] for call in project.calls()} == {str(farm.home(it)) for it in ("ada", "bo")}
    assert there.task("build/a")["worker"] == farm.holder("build/a")
    assert "+A = 2" in project.calls("review")[0]["brief"]
    assert all("home-of-" in call["cwd"] for call in project.calls())
    assert project.run("logs", "--task", "survey").out.count("\nline-") == 5000

    records = [it for it in history(farm.server) if farm.queue in it]
    assert len(records) > 6 and max(map(len, records)) < 4000
    assert not any(word in it for it in records for word in ("zeppelin", "made-up", "a.py", str(farm.remote)))
    assert b"zeppelin" in farm.objects() and b"made-up-token-value" not in farm.objects()
    # For an undated commit, git walks the whole history at each push.
    assert b"> 0 +0000" not in farm.objects()
    assert farm.refs() == []
    eventually(
        lambda: not list(project.folder.glob("home-of-*/state/workers/runs/*/*/store")), "they tidy up"
    )


def test_files_outside_git_leave_only_when_the_runtime_asks(project, farm):
    project.write(".gitignore", "local.ini\n")
    project.spec("teams", "default", {"workspace": {"copy": ["local.ini"], "setup": "echo ready >made"}})
    project.blueprint(stage("look", run="cat made *.txt local.ini 2>/dev/null; true"))
    project.write("notes.txt", "private-notes\n")
    project.write("local.ini", "private-settings\n")
    farm.hire("ada")

    preview = " ".join(project.run("flow", "--dispatch", "farm").expect(0).out.split())
    assert "Stays here notes.txt" in preview and "local.ini" in preview
    assert farm.live().passed().task("look")["handoff"]["lines"] == ["ready"]
    assert b"private-" not in farm.objects() and b"notes.txt" not in farm.objects()

    farm.spec(send=["untracked", "copy"])
    assert "Stays here" not in project.run("flow", "--dispatch", "farm").expect(0).out
    assert farm.live().passed().task("look")["handoff"]["lines"] == [
        "ready",
        "private-notes",
        "private-settings",
    ]


def test_a_running_job_shows_its_worker_and_log_and_can_be_cancelled(project, farm):
    project.blueprint(stage("work"))
    project.script({"work": {"say": "halfway there", "hold": "never"}})
    farm.hire("ada")
    run = farm.start()
    farm.holder("work")
    follower = project.start("logs", "--follow")
    eventually(lambda: "halfway there" in follower.out, "the log arrives")
    assert project.status().task("work")["worker"] == "ada"
    assert "on ada" in project.run("status").out

    project.run("cancel").expect(0)
    farm.hears("ada", "is cancelled")
    run.finish().expect(1, "cancelled")
    assert not is_alive(project.calls("work")[0]["pid"]) and farm.refs() == []


def test_only_the_workers_need_the_agent_and_its_login(project, farm):
    project.spec("executors", "far", {"kind": "command", "command": ["far-agent"]})
    project.blueprint(stage("look", "scout"))
    farm.install("ada", "codex", '[ "$1" = --version ] && exec echo 99.0.0; echo "Not logged in"; exit 1')
    farm.hire("ada")
    reason = farm.live("--provider", "codex").expect(130, "interrupted").json["reason"]
    assert "worker ada" in reason and "codex login" in reason
    assert "keeps its runtime" in project.resume("--dispatch", "local").refused()

    farm.install("ada", "far-agent", """echo '{"status": "done", "summary": "Seen.", "findings": []}'""")
    look = project.resume("--provider", "far").passed().task("look")
    assert (look["attempts"], look["failures"], look["worker"]) == (1, [], "ada")
