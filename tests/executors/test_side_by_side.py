"""Several copies of one agent CLI, which share their login, their state folders and the run's caches."""

import asyncio

import pytest
from agent_clis import DONE, HANDOFF, KINDS, needs_clis
from msgspec.structs import replace

from teamwright.runtime.work.agent import run_agent

pytestmark = needs_clis
AGENTS, COMMANDS = 3, 20


@pytest.mark.parametrize("kind", KINDS)
def test_no_command_fails_for_what_another_agent_does(place, model, kind):
    model.plays(*({"shell": f"echo {step} >> steps"} for step in range(COMMANDS)), DONE)
    sites = [
        replace(place.site, folder=place.state / f"work{n}", temp=place.root / f"t{n}", cache=place.temp)
        for n in range(AGENTS)
    ]
    for site in sites:
        site.folder.mkdir()
        site.temp.mkdir()
    job = place.agent_job({"kind": kind}, timeout=240, idle_timeout=240)

    async def team():
        return await asyncio.gather(*(run_agent(job, site, None) for site in sites))

    assert [work.handoff for work in asyncio.run(team())] == [HANDOFF] * AGENTS, place.logged
    assert [len((site.folder / "steps").read_text().split()) for site in sites] == [COMMANDS] * AGENTS
