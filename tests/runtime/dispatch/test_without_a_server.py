import asyncio

import pytest
from scenes import stage
from scratch import eventually

from teamwright.compiler.plan import Workspace
from teamwright.runtime.dispatch.remeasure import ReportedWork, remeasure
from teamwright.runtime.dispatch.remote import Remote
from teamwright.runtime.dispatch.transport import GitTransport
from teamwright.runtime.git.repository import Repository
from teamwright.runtime.git.store import Store
from teamwright.runtime.git.trees import FILE, CommitDraft, TreeEntry
from teamwright.runtime.model.jobs import Caller, Change, CommandJob, JobStart, Pick, Worked

FARM = {"kind": "temporal", "address": "127.0.0.1:1", "git_remote": "../remote.git"}


def new_store(project, name):
    return Store.create(project.folder / name, project.folder / f"{name}-mirror", Repository(project.root))


def new_post(project, sends, receives):
    url, store = str(project.folder / "remote.git"), new_store(project, sends)
    project.git("init", "--quiet", "--bare", url)
    return GitTransport(store.git, Remote.of(url, store.folder), "run", sends=sends, receives=receives)


def test_a_workers_list_of_files_counts_for_nothing(project):
    project.commit()
    store, workspace = new_store(project, "store"), Workspace(ignore=("*.orig",))
    base = store.snapshot(Repository(project.root), None, workspace).commit.id
    two_lines = TreeEntry(FILE, store.git.line("hash-object", "-w", "--stdin", stdin=b"1\n2\n"))
    # Part of the change is in the parent of the commit that the worker names.
    drafts = [{"README.md": None, "a.orig": two_lines}, {"told.txt": two_lines, "out.log": two_lines}]
    commit = store.write(base, [CommitDraft(edits, "Work", 0) for edits in drafts])[-1].id
    caller = Caller(run="r", task="t", attempt=1, cycle=1)
    start = JobStart(commit=base, artifacts=("out.log",))
    job = CommandJob(id=1, caller=caller, command="true", start=start, timeout=1, idle_timeout=1)
    told = Worked(
        handoff={}, change=Change(commit=commit, files=("told.txt",)), artifacts=Pick(commit, ("told.txt",))
    )

    empty = Worked(handoff={}, change=Change(commit=base, files=("told.txt",)))
    idle, worked = remeasure(
        store, project.root, workspace, [ReportedWork(job, empty), ReportedWork(job, told)]
    )
    assert idle.change is None
    change = worked.change
    assert (change.files, change.created) == (("README.md", "told.txt"), ("told.txt",))
    assert (change.added, change.removed, worked.artifacts.paths) == (2, 1, ("out.log",))
    assert store.edits([Pick(change.commit, change.files)]) == [{"README.md": None, "told.txt": two_lines}]


def test_files_that_are_sent_together_share_a_push(project):
    files = {f"file-{number}": b"\0\n\xff" * number for number in range(128)}

    async def exchange():
        sender, receiver = new_post(project, "orders", "letters"), new_post(project, "letters", "orders")
        for _ in range(2):
            await asyncio.gather(*(sender.send(name, content) for name, content in files.items()))
            await receiver.collect()
            assert await asyncio.gather(*map(receiver.read, files)) == list(files.values())
            assert len(set(receiver.received.values())) == 1

    asyncio.run(exchange())


def test_a_transfer_that_hangs_is_told_while_it_lasts(project, monkeypatch):
    monkeypatch.setattr("teamwright.runtime.dispatch.transport.ANSWER_SECONDS", 0.05)
    transport, hook = new_post(project, "orders", "letters"), project.folder / "remote.git/hooks/pre-receive"
    hook.write_text(f"#!/bin/sh\nfor _ in $(seq 200); do [ -e {project.desk}/go ] || sleep 0.05; done\n")
    hook.chmod(0o755)

    async def send():
        sending = asyncio.create_task(transport.send("file", b""))
        await asyncio.to_thread(eventually, lambda: "has taken more than" in transport.trouble, "it is told")
        project.release("go")
        await sending

    asyncio.run(send())
    assert transport.trouble == ""


def test_a_worker_needs_the_live_flag(project):
    assert "ORCHESTRATE_EXECUTE_LIVE=1" in project.run("worker", "--dispatch", "farm").refused()


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"kind": "temporal", "address": "127.0.0.1:1"}, "lacks the key `git_remote`"),
        (FARM | {"address": "localhost"}, "HOST:PORT"),
        (FARM | {"git_remote": "https://me:hunter2@127.0.0.1/jobs.git"}, "no password"),
        (FARM | {"kind": "local"}, "does not apply to a local runtime"),
    ],
)
def test_a_faulty_runtime_is_refused(project, spec, words):
    project.spec("runtimes", "farm", spec)
    project.blueprint(stage("work", run="true"))
    assert words in project.run("flow", "--dispatch", "farm").refused()


def test_content_that_cannot_travel_is_refused(project):
    project.spec("runtimes", "farm", FARM)
    project.write(".gitattributes", "*.md filter=vault\n")
    project.blueprint(stage("work", run="true"))
    project.git("config", "filter.vault.clean", "cat")
    assert "README.md goes through the git filter `vault`" in project.live("--dispatch", "farm").refused()
    project.live("--dispatch", "local").passed()
