import asyncio
import os
import signal
import subprocess
import sys
import tracemalloc

import pytest
from msgspec.structs import replace
from sites import eventually, is_alive

from teamwright.compiler.plan import Workspace
from teamwright.runtime.processes import probe, process
from teamwright.runtime.runner.command import run_command
from teamwright.runtime.sandbox.run import run_sandboxed

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs setsid and /proc")
WAIT = "while ! test -s pid; do sleep 0.01; done"
CHILDREN = {
    "background": "sleep 60 & echo $! > pid",
    "daemon": f"(setsid sh -c 'echo $$ > pid; exec sleep 60' &); {WAIT}",
    "bare-daemon": f"sleep 0.3; (setsid env -i sh -c 'echo $$ > pid; exec sleep 60' &); {WAIT}",
}
children = pytest.mark.parametrize("child", CHILDREN.values(), ids=CHILDREN)


@pytest.fixture(autouse=True)
def unconfined(place):
    place.workspace = Workspace(sandbox=False)


def child_pid(place):
    file = place.folder / "pid"
    return int(eventually(lambda: file.exists() and file.read_text()))


@linux
@children
def test_a_job_ends_with_its_process_and_takes_its_children_along(place, child):
    assert place.run(child).handoff
    eventually(lambda: not is_alive(child_pid(place)))


@linux
@children
@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_nothing_outlives_a_kill_9(place, child, kill):
    program = (
        "import asyncio, os, sys\n"
        "from teamwright.runtime.processes.output import Stream\n"
        "from teamwright.runtime.processes.process import Launch, Process\n"
        "launch = Launch(argv=('sh', '-c', sys.argv[1]), folder='.', env=os.environ, timeout=60)\n"
        "async def main(): await Process(launch, Stream()).run()\n"
        "asyncio.run(main())"
    )
    argv = [sys.executable, "-c", program, f"{child}; sleep 60"]
    runtime = subprocess.Popen(argv, cwd=place.folder, start_new_session=True)
    pid = child_pid(place)
    assert is_alive(pid)
    kill(runtime.pid, signal.SIGKILL)
    runtime.wait()
    eventually(lambda: not is_alive(pid))


def test_cancelling_ends_a_job_that_ignores_sigterm(place, monkeypatch):
    monkeypatch.setattr(process, "GRACE", 0.1)

    async def cancelled():
        job = place.command_job("trap '' TERM; sleep 60 & echo $! > pid; wait")
        task = asyncio.create_task(run_command(job, place.context))
        pid = await asyncio.to_thread(child_pid, place)
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled(), pid

    was_cancelled, pid = asyncio.run(cancelled())
    assert was_cancelled
    eventually(lambda: not is_alive(pid))


def test_one_jobs_end_spares_the_others(place):
    async def both():
        commands = ("while ! test -e go; do sleep 0.02; done", "sleep 60 &")
        slow, quick = (
            asyncio.create_task(run_command(place.command_job(c), place.context)) for c in commands
        )
        await quick
        (place.folder / "go").touch()
        return await slow

    assert asyncio.run(both()).handoff


def test_a_timeout_keeps_what_was_printed(place):
    failure = place.run("echo so far; sleep 60", timeout=0.5).failure
    assert failure.category == "timeout" and "so far" in failure.detail


def test_a_silent_sleeper_is_idle(place):
    failure = place.run("sleep 60", idle_timeout=0.3).failure
    assert failure.category == "timeout" and "idle" in failure.detail


def test_output_cpu_use_or_file_changes_keep_a_job_alive(place):
    async def alive(folder, sign):
        (place.folder / folder).mkdir()
        program = f"import time\nend = time.time() + 1.5\nwhile time.time() < end: {sign}"
        job = place.command_job((sys.executable, "-c", program), idle_timeout=0.6)
        return bool((await run_command(job, replace(place.context, folder=place.folder / folder))).handoff)

    async def side_by_side(**signs):
        return await asyncio.gather(*map(alive, signs, signs.values()))

    signs = {"output": "print(flush=True); time.sleep(.05)", "files": "open('f', 'w'); time.sleep(.05)"}
    assert asyncio.run(side_by_side(cpu="pass", **signs)) == [True] * 3


def test_a_flood_takes_bounded_memory(place):
    tracemalloc.start()
    worked = place.run("head -c 40000000 /dev/zero | tr '\\0' x; printf '\\377 end'; exit 1")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000
    assert worked.failure.detail.endswith("x\ufffd end") and len(worked.failure.detail) < 10_000


@pytest.mark.parametrize(
    "command, env, cause",
    [
        (("no-such-program",), {}, "`no-such-program` could not be started"),
        ("true", {"TEXT": "a\0b"}, "the variable TEXT holds a NUL"),
        (("echo", "a\0b"), {}, "an argument holds a NUL"),
        ("true", {"TEXT": "x" * 3_000_000}, "the variable TEXT is too long"),
        ("kill -9 $$", {}, "signal 9"),
    ],
    ids=["missing", "nul-variable", "nul-argument", "oversized", "killed"],
)
def test_a_command_that_cannot_run_fails_with_the_cause(place, command, env, cause):
    failure = place.run(command, env=env).failure
    assert failure.category == "executor" and cause in failure.detail


def test_a_full_disk_stops_the_job(place):
    if not os.access("/dev/full", os.W_OK):
        pytest.skip("needs /dev/full")
    place.log.path.symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space"):
        place.run("echo x; sleep 60")
    with pytest.raises(OSError, match="No space"):
        place.log.close()


@linux
def test_a_group_is_signalled_only_while_its_id_cannot_be_reused(place, monkeypatch):
    held, killpg = [], os.killpg

    def watched(leader, sent):
        held.append(os.access(f"/proc/{leader}", os.F_OK))
        killpg(leader, sent)

    monkeypatch.setattr(os, "killpg", watched)
    assert place.run("true").handoff
    assert place.run("exec sleep 60", timeout=0.1).failure
    assert held and all(held)


@linux
def test_a_probe_that_hangs_leaves_no_child(place, monkeypatch):
    monkeypatch.setattr(probe, "TIMEOUT", 0.5)
    assert probe.probe(["sh", "-c", 'sleep 60 & echo $! > "$0"; wait', str(place.folder / "pid")]) is None
    eventually(lambda: not is_alive(child_pid(place)), 2)


def test_output_that_is_read_by_line_keeps_an_unfinished_last_one(place):
    command = "printf 'test slow ... '; exit 1"
    failure = asyncio.run(run_sandboxed(command, place.context, {}, 60, watch=lambda line: f"{line}\n"))
    assert "test slow" in failure.detail


def test_a_missing_folder_is_not_blamed_on_the_program(place):
    failure = asyncio.run(run_sandboxed("true", place.context, {}, 60, within="service"))
    assert f"its folder {place.folder}/service is gone" in failure.detail
