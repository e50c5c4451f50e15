"""Runs the code for macOS on any platform, with a `ps` that shows no environment, as for Apple's programs."""

import shutil
import subprocess
import sys

import pytest
from sites import eventually, is_alive

pytestmark = pytest.mark.skipif(not shutil.which("/bin/ps"), reason="needs /bin/ps")
AS_ON_MACOS = """
import asyncio, os, sys
from teamwright.runtime.processes import process_tree
from teamwright.runtime.processes.output import Stream
from teamwright.runtime.processes.process import Launch, Process

sys.platform = "darwin"
vars(os).pop("pidfd_open", None)
process_tree._PS = ("/bin/ps", "xww", *process_tree._PS[2:])
argv = ("env", "-i", "/bin/sh", "-c", sys.argv[1])
launch = Launch(argv=argv, folder=".", env=os.environ, timeout=4, idle_timeout=float(sys.argv[2]))

async def main():
    failure = await Process(launch, Stream()).run()
    print(failure and failure.detail, len(process_tree.groups))

asyncio.run(main())
"""


def start(folder, script, idle_timeout=0):
    argv = [sys.executable, "-c", AS_ON_MACOS, script, str(idle_timeout)]
    return subprocess.Popen(argv, cwd=folder, stdout=subprocess.PIPE, text=True)


def child_pid(folder):
    file = folder / "pid"
    return int(eventually(lambda: file.exists() and file.read_text()))


def test_a_job_takes_its_children_along(tmp_path):
    assert start(tmp_path, "sleep 60 & echo $! > pid").communicate()[0] == "None 0\n"
    eventually(lambda: not is_alive(child_pid(tmp_path)))


def test_nothing_outlives_a_kill_9(tmp_path):
    runtime = start(tmp_path, "sleep 0.5; sleep 60 & echo $! > pid; wait")
    pid = child_pid(tmp_path)
    runtime.kill()
    runtime.communicate()
    eventually(lambda: not is_alive(pid))


def test_a_silent_job_that_starts_programs_is_not_idle(tmp_path):
    output = start(tmp_path, "while :; do sleep 0.1; done", idle_timeout=2).communicate()[0]
    assert "ran out of time" in output


MANY_AT_ONCE = """
import asyncio, os, resource
from teamwright.runtime.processes.output import Stream
from teamwright.runtime.processes.process import Launch, Process

resource.setrlimit(resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
launch = Launch(argv=("cat",), folder=".", env=os.environ, timeout=60, stdin="a brief")

async def main():
    print(set(await asyncio.gather(*(Process(launch, Stream(), Stream()).run() for _ in range(60)))))

asyncio.run(main())
"""


def test_many_jobs_run_at_once_under_the_usual_limit_on_open_files():
    done = subprocess.run([sys.executable, "-c", MANY_AT_ONCE], capture_output=True, text=True)
    assert done.stdout == "{None}\n", done.stderr
