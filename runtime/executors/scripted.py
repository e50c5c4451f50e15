"""An agent that plays turns from its spec: for the demo and for tests of specs. It runs no program."""

import asyncio
import json
import shutil
from pathlib import Path
from typing import Any, Literal

import msgspec

from ..context.agent_call import AgentCall, Reply
from ..model.jobs import AgentJob, Failure, Outage


class ScriptedTurn(msgspec.Struct, frozen=True, kw_only=True):
    sleep: float = 0
    delete: tuple[str, ...] = ()
    write: dict[str, str] = {}
    handoff: dict[str, Any] = {}
    say: str | None = None
    fault: Literal["crash", "hang", "rate_limit", "login"] | None = None


_FAULT_REPLIES = {
    "crash": Reply(failure=Failure("executor", "The scripted agent crashed, as its script says.")),
    "rate_limit": Reply(outage=Outage(kind="rate_limit", detail="A scripted rate limit.", retry_after=0.1)),
    "login": Reply(outage=Outage(kind="login", detail="A scripted failure to log in.")),
}


async def call(call: AgentCall) -> Reply:
    try:
        return await _play(_turn_for(call.job), call)
    except (OSError, ValueError, LookupError, msgspec.ValidationError) as error:
        return Reply(failure=Failure("executor", f"The script cannot be played: {error}"))


def _turn_for(job: AgentJob) -> ScriptedTurn:
    """Returns this call's turn under the most specific key. The last turn repeats for any later calls."""
    role, task = job.role.name, job.caller.task
    keys = (f"{role}:{task}", task, f"{role}:", "*")
    for key in keys:
        if turns := job.executor.script.get(key):
            return msgspec.convert(turns[min(job.caller.turn, len(turns) - 1)], ScriptedTurn)
    raise LookupError(f"it has no turn under any of the keys {', '.join(map(repr, keys))}.")


async def _play(turn: ScriptedTurn, call: AgentCall) -> Reply:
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
