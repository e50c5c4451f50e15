"""An agent that plays turns from its spec: for the demo and for tests of specs. It runs no program."""

import asyncio
import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from ...compiler.plan import Json
from ..context.agent_call import AgentCall, Reply
from ..model.jobs import AgentJob, Failure, Outage


class ScriptedTurn(msgspec.Struct, frozen=True, kw_only=True):
    sleep: float = 0
    delete: tuple[str, ...] = ()
    write: dict[str, str] = {}
    handoff: dict[str, Any] = {}
    say: str | None = None
    continues: bool = False
    fault: Literal["crash", "hang", "rate_limit", "login"] | None = None


_FAULT_REPLIES = {
    "crash": Reply(failure=Failure("executor", "The scripted agent crashed, as its script says.")),
    "rate_limit": Reply(outage=Outage(kind="rate_limit", detail="A scripted rate limit.", retry_after=0.1)),
    "login": Reply(outage=Outage(kind="login", detail="A scripted failure to log in.")),
}


async def call(call: AgentCall) -> Reply:
    try:
        turns = _turns_for(call.job)
        reply = await _play(_turn(turns, call.job), call)
    except (OSError, ValueError, LookupError, msgspec.ValidationError) as error:
        return Reply(failure=Failure("executor", f"The script cannot be played: {error}"))
    # A session costs files and a checkout, so only a script that asks for one gets it.
    if not any(turn.get("continues") for turn in turns):
        return reply
    return replace(reply, session="scripted", turns=call.turns_used + 1)


def _turn(turns: Sequence[Json], job: AgentJob) -> ScriptedTurn:
    """Returns this call's turn. The last turn repeats for any later calls."""
    return msgspec.convert(turns[min(job.caller.turn, len(turns) - 1)], ScriptedTurn)


def _turns_for(job: AgentJob) -> Sequence[Json]:
    """Returns the turns under the most specific key."""
    role, task = job.role.name, job.caller.task
    keys = (f"{role}:{task}", task, f"{role}:", "*")
    for key in keys:
        if turns := job.executor.script.get(key):
            return turns
    raise LookupError(f"it has no turn under any of the keys {', '.join(map(repr, keys))}.")


async def _play(turn: ScriptedTurn, call: AgentCall) -> Reply:
    if turn.continues and not call.session:
        raise ValueError("its turn says `continues`, and this call starts a new conversation.")
    time_limit = min(call.timeout, call.job.idle_timeout)
    if turn.fault == "hang" or turn.sleep > time_limit:
        await asyncio.sleep(time_limit)
        detail = f"It ran out of time after {time_limit:.4g} s."
        return Reply(failure=Failure("timeout", detail, code="out_of_time"))
    await asyncio.sleep(turn.sleep)
    _change_files(turn, call.context.folder.resolve())
    if turn.fault:
        return _FAULT_REPLIES[turn.fault]
    files = list(dict.fromkeys((*turn.write, *turn.delete)))
    handoff = {"status": "done", "summary": f"Finished {call.job.caller.task}.", "files": files}
    handoff |= turn.handoff
    text = json.dumps(handoff) if turn.say is None else turn.say
    call.context.log.write(f"{text}\n")
    return Reply(text=text)


def _change_files(turn: ScriptedTurn, folder: Path) -> None:
    for name in turn.delete:
        # Only the parent is resolved, so that deleting a link removes the link and not its target.
        path = (folder / name).parent.resolve() / Path(name).name
        _check_inside(folder, path, name)
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    for name, text in turn.write.items():
        path = (folder / name).resolve()
        _check_inside(folder, path, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def _check_inside(folder: Path, path: Path, name: str) -> None:
    if folder not in path.parents or path.name == "..":
        raise ValueError(f"`{name}` is outside the checkout.")
