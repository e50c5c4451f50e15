"""Time for which the runtime is suspended does not count against a job."""

import asyncio
import signal
import subprocess
import sys
import time

import pytest
from sites import eventually

from teamwright.runtime.processes import clock

RUNTIME = """
import asyncio, os, sys
from teamwright.runtime.processes.output import Stream
from teamwright.runtime.processes.process import Launch, Process
launch = Launch(argv=("sh", "-c", sys.argv[1]), folder=".", env=os.environ, timeout=2, idle_timeout=1.5)
async def main():
    print(await Process(launch, Stream(lambda text: open("started", "w").close())).run())
asyncio.run(main())
"""
ENDINGS = {"ends": "true", "fills-its-pipe": "head -c 3000000 /dev/zero", "hangs": "sleep 60"}


def test_only_a_job_that_hangs_after_a_suspension_times_out(tmp_path):
    runtimes = {}
    try:
        for name, ending in ENDINGS.items():
            folder = tmp_path / name
            folder.mkdir()
            argv = [sys.executable, "-c", RUNTIME, f"echo; until test -e ../go; do sleep 0.1; done; {ending}"]
            runtimes[name] = subprocess.Popen(argv, cwd=folder, stdout=subprocess.PIPE, text=True)
            eventually((folder / "started").exists)
            runtimes[name].send_signal(signal.SIGSTOP)
        (tmp_path / "go").touch()
        time.sleep(2.2)
    finally:
        for runtime in runtimes.values():
            runtime.send_signal(signal.SIGCONT)
    printed = {name: runtime.communicate(timeout=30)[0] for name, runtime in runtimes.items()}
    assert printed["ends"] == printed["fills-its-pipe"] == "None\n"
    assert "timeout" in printed["hangs"]


def test_the_clocks_timeout_ends_a_block():
    async def too_slow():
        async with clock.timeout(0.01):
            await asyncio.sleep(60)

    with pytest.raises(TimeoutError):
        asyncio.run(too_slow())
