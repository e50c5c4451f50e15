"""What an agent CLI listens on for its own purposes holds up no check."""

import asyncio
import subprocess
from contextvars import Context

import pytest
from agent_clis import DONE, HANDOFF, KINDS, needs_clis

from teamwright.runtime.checks.isolation import IsolatedCheck
from teamwright.runtime.git.store import Store
from teamwright.runtime.model.jobs import Check, Checked, CheckJob
from teamwright.runtime.runner.agent import run_agent

pytestmark = needs_clis


@pytest.mark.parametrize("kind", KINDS)
def test_a_check_beside_an_agent_runs_once(place, model, kind):
    subprocess.run(["git", "init", "-q", "--bare", place.root / "store"], check=True)
    model.plays({"shell": "sleep 1"}, DONE)
    agent = place.agent_job({"kind": kind}, timeout=240, idle_timeout=240)
    worked = []

    async def check():
        """It fails, since a failure is voided more readily than a pass."""
        if not worked:
            worked.append(await asyncio.create_task(run_agent(agent, place.context, None), context=Context()))
        return Checked(passed=False)

    async def scenario():
        job = CheckJob(id=1, check=Check(commands=(), timeout=30), commit="HEAD")
        await IsolatedCheck(job, Store(place.root / "store"), place.context.log, check).result()

    asyncio.run(scenario())
    assert worked[0].handoff == HANDOFF
    assert "does not count" not in place.logged
