"""Where a job runs."""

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
    """The state folder. Confined code reads none of it but `folder`, `temp` and `readable`."""
    readable: tuple[Path, ...] = ()
    """The git object stores that the checkout borrows from."""
    cache: Path | None = None
    """For the package caches. It lasts as long as the checkouts, and checks have one apart from agents'."""
    notes: Path | None = None
    """The file in which the run's agents keep their shared notes."""
    hidden: tuple[Path, ...] = ()
    """Like `home`: where the other jobs have their temporary folders."""
