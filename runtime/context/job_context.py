"""The folders, log and workspace settings of one running job."""

from pathlib import Path

from msgspec import Struct

from ...compiler.plan import Workspace
from ..processes.log import Log


class JobContext(Struct, frozen=True):
    folder: Path
    """The job's checkout."""
    temp: Path
    """A temporary folder of the job's own."""
    log: Log
    workspace: Workspace
    user_root: Path
    """The user's repository."""
    home: Path
    """The state folder. Within it, sandboxed code can read only `folder`, `temp` and `readable`."""
    readable: tuple[Path, ...] = ()
    """The git object stores that the checkout borrows from."""
    cache: Path | None = None
    """The folder for package caches. It lasts as long as the checkouts. Checks and agents each have one."""
    notes: Path | None = None
    """The file in which the run's agents keep their shared notes."""
    hidden: tuple[Path, ...] = ()
    """Folders that hold other jobs' temporary folders. The sandbox hides them, as it hides `home`."""
