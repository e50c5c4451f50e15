"""Several copies of one agent CLI, which share their login, their state folders and the run's caches."""

import asyncio

import pytest
from agent_clis import DONE, HANDOFF, KINDS, needs_clis
from msgspec.structs import replace

from teamwright.runtime.runner.agent import run_agent

pytestmark = needs_clis
AGENTS, COMMANDS = 3, 20


@pytest.mark.parametrize("kind", KINDS)
def test_no_command_fails_for_what_another_agent_does(place, model, kind):
    model.plays(*({"shell": f"echo {step} >> steps"} for step in range(COMMANDS)), DONE)
    sites = [
        replace(place.context, folder=place.state / f"work{n}", temp=place.root / f"t{n}", cache=place.temp)
        for n in range(AGENTS)
    ]
    for context in sites:
        context.folder.mkdir()
        context.temp.mkdir()
    job = place.agent_job({"kind": kind}, timeout=240, idle_timeout=240)

    async def team():
        return await asyncio.gather(*(run_agent(job, context, None) for context in sites))

    assert [work.handoff for work in asyncio.run(team())] == [HANDOFF] * AGENTS, place.logged
    assert [len((context.folder / "steps").read_text().split()) for context in sites] == [COMMANDS] * AGENTS
