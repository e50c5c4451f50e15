"""Cancels a run's remote jobs and removes its refs, when no coordinator is left to do so."""

import asyncio
import sys
from pathlib import Path

from msgspec import DecodeError

from ...compiler.errors import UserError
from ...compiler.installation import extras
from ...compiler.plan import Runtime
from ..git.repository import Repository
from ..model.state import Run
from ..storage.run_folders import RunFolder
from .messages import activity_id
from .outbox import Outbox
from .remote import Remote, locate
from .transport import REFS


def cancel_remote_jobs(run: Run, runtime: Runtime, folder: RunFolder) -> None:
    """Only warns on errors, so that a server or remote that is gone for good cannot block `clean`."""
    outbox = Outbox(folder)
    if not outbox.is_open:
        return
    try:
        activities = [activity_id(run.id, sent.order) for sent in outbox.unfinished(run) if sent.order]
        if activities:
            asyncio.run(_cancel(runtime, activities))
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
