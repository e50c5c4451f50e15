"""Takes back what a run still has on other machines, when no coordinator will."""

import asyncio
import sys
from pathlib import Path

from msgspec import DecodeError

from ...compiler import extras
from ...compiler.plan import Runtime
from ...compiler.refusal import Refusal
from ..git.repository import Repository
from ..home import RunFolder
from ..state import Run
from .messages import activity_id
from .outbox import Outbox
from .post import REFS
from .remote import Remote, locate


def withdraw(run: Run, runtime: Runtime, folder: RunFolder) -> None:
    """A server or a remote that is gone for good must not keep the user from freeing their disk."""
    outbox = Outbox(folder)
    if not outbox.is_open:
        return
    try:
        if orders := [sent.order for sent in outbox.unfinished(run) if sent.order]:
            asyncio.run(_cancel(runtime, [activity_id(run.id, order) for order in orders]))
    except Refusal as refusal:
        print(f"Jobs of run {run.id} may still be running. {refusal.cause}", file=sys.stderr)
    except DecodeError:
        print(f"Jobs of run {run.id} may still be running. Its record of them is damaged.", file=sys.stderr)
    try:
        url = locate(runtime.git_remote, Repository(Path(run.repository)))
        Remote.of(url, folder.store).remove(f"{REFS}/{run.id}")
    except Refusal as refusal:
        print(f"The refs under {REFS}/{run.id} are left behind. {refusal.cause}", file=sys.stderr)
    outbox.close()


async def _cancel(runtime: Runtime, activities: list[str]) -> None:
    extras.require("temporal", "temporalio")
    from .server import Server

    server = await Server.connect(runtime)
    await asyncio.gather(*map(server.cancel, activities))
