"""Checkouts are used again, kept apart, and cleaned up."""

import asyncio
import os
import threading
from pathlib import Path

import pytest

from teamwright.runtime.processes.threads import in_thread


def test_a_checkout_is_used_again_but_never_by_a_gate(user, start):
    user.commit({".gitignore": "local\n"})
    run = start()
    folder = run.sees("touch local; pwd")
    assert run.sees("test ! -e local; pwd") == folder
    assert run.check(f'test "$PWD" != "{folder}" && echo changed > README.md && touch local').passed
    assert run.check("grep project README.md && test ! -e local").passed


def test_jobs_at_the_same_time_keep_apart(start):
    run = start()

    async def together():
        return await asyncio.gather(*(run.job_runner.perform(run.job(f"touch {name}")) for name in "abcd"))

    assert [worked.change.files for worked in asyncio.run(together())] == [("a",), ("b",), ("c",), ("d",)]


def test_a_job_without_a_checkout_gets_an_empty_folder_and_needs_no_git(start, monkeypatch):
    run = start()
    monkeypatch.setattr("teamwright.runtime.git.command.subprocess", None)
    for _ in range(2):
        assert run.sees('find . "$TMPDIR" -name "left"; touch left "$TMPDIR/left"', commit=None) == ""


def test_closing_removes_everything_and_follows_no_link(start, tmp_path):
    (precious := tmp_path / "precious").mkdir()
    (precious / "data").write_text("keep")
    run = start()
    script = f"ln -s '{precious}' link; ln -s '{precious}' \"$TMPDIR\"/link; mkdir -p a/b; chmod 500 a/b a"
    run.sees(script, measured=False)
    folders = run.sees(f'{script}; pwd; echo "$TMPDIR"', measured=False).splitlines()
    run.job_runner.close()
    assert not any(map(os.path.lexists, folders)) and (precious / "data").read_text() == "keep"


def test_a_new_workshop_starts_over_what_a_killed_one_left(start):
    run = start()
    folder, temp = map(Path, run.sees('touch half-done; pwd; echo "$TMPDIR"').splitlines())
    folder.with_suffix(".index.lock").touch()
    run.reopen()
    assert run.sees("ls") == "README.md" and not folder.exists() and not temp.parent.exists()


@pytest.mark.parametrize("delay", [0, 0.005, 0.02, 0.05])
def test_a_cancelled_job_leaves_nothing_to_the_next(start, delay):
    run = start()
    run.sees("true")

    async def cancel_then_work():
        task = asyncio.create_task(run.job_runner.perform(run.job("touch half-done; sleep 30")))
        await asyncio.sleep(delay)
        task.cancel()
        await asyncio.wait([task])
        return await run.job_runner.perform(run.job("touch a"))

    assert asyncio.run(cancel_then_work()).change.files == ("a",)


def test_a_cancelled_caller_waits_for_its_thread():
    release = threading.Event()

    async def cancel_twice():
        task = asyncio.create_task(in_thread(release.wait, 10))
        for _ in range(2):
            await asyncio.sleep(0.01)
            task.cancel()
        await asyncio.sleep(0.01)
        waited = not task.done()
        release.set()
        await asyncio.wait([task])
        return waited and task.cancelled()

    assert asyncio.run(cancel_twice())


def test_git_works_in_a_confined_gate(start):
    assert start(sandbox=True).check("git log && git status && git diff --exit-code HEAD").passed
