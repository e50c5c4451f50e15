"""Takes back what a run still has on other machines, when no coordinator will."""

import asyncio
import sys
from pathlib import Path

from msgspec import DecodeError

from ...compiler import extras
from ...compiler.errors import UserError
from ...compiler.plan import Runtime
from ..git.repository import Repository
from ..model.state import Run
from ..storage.run_folders import RunFolder
from .messages import activity_id
from .outbox import Outbox
from .remote import Remote, locate
from .transport import REFS


def withdraw(run: Run, runtime: Runtime, folder: RunFolder) -> None:
    """A server or a remote that is gone for good must not keep the user from freeing their disk."""
    outbox = Outbox(folder)
    if not outbox.is_open:
        return
    try:
        if orders := [sent.order for sent in outbox.unfinished(run) if sent.order]:
            asyncio.run(_cancel(runtime, [activity_id(run.id, request) for request in orders]))
    except UserError as error:
        print(f"Jobs of run {run.id} may still be running. {error.cause}", file=sys.stderr)
    except DecodeError:
        print(f"Jobs of run {run.id} may still be running. Its record of them is damaged.", file=sys.stderr)
    try:
        url = locate(runtime.git_remote, Repository(Path(run.repository)))
        Remote.of(url, folder.store).remove(f"{REFS}/{run.id}")
    except UserError as error:
        print(f"The refs under {REFS}/{run.id} are left behind. {error.cause}", file=sys.stderr)
    outbox.close()


async def _cancel(runtime: Runtime, activities: list[str]) -> None:
    extras.require("temporal", "temporalio")
    from .server import TemporalServer

    server = await TemporalServer.connect(runtime)
    await asyncio.gather(*map(server.cancel, activities))
