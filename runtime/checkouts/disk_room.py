"""Telling a job that failed for lack of disk space from one that failed by itself."""

import errno
import os
import re
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..model.jobs import Checked, Outcome, Worked, has_failed

_LAST_BYTES, _LAST_FILES = 2**20, 16
"""With less than this free, a disk is full."""
_TIGHT = 1024
"""With less than so many times that, a job that complains of a full disk is believed."""
_COMPLAINT = re.compile(r"(?i)no space left|ENOSPC|EDQUOT|quota exceeded|out of disk ?space|disk is full")
_last_seen_full: dict[int, float] = {}
"""By device, on the monotonic clock."""


def note_if_full(folder: Path) -> None:
    """Call this before a job's folder is removed, because removing it can make room again."""
    with suppress(OSError):
        if _is_short(folder):
            _last_seen_full[folder.stat().st_dev] = time.monotonic()


def full_disk(folders: Iterable[Path]) -> str | None:
    """Names the first of these folders that cannot take more data now."""
    for folder in folders:
        if _is_short(folder) or _refuses_data(folder):
            return f"The disk that holds {folder} has no room left."
    return None


def disk_to_blame(outcome: Outcome, folders: list[Path], *, since: float) -> str | None:
    """Names the folder that had no room for a job that failed. `since` is when the job started."""
    complaint = _complaint(outcome)
    if complaint is None:
        return None
    for folder in folders:
        with suppress(OSError):
            was_full = _last_seen_full.get(folder.stat().st_dev, 0) > since
            # A program that removes its own temporary files leaves only its message as evidence.
            if was_full or (_COMPLAINT.search(complaint) and _is_short(folder, times=_TIGHT)):
                return f"The disk that holds {folder} had no room left for a job."
    return full_disk(folders)


def _complaint(outcome: Outcome) -> str | None:
    """What a job that failed or gave up has said. None for any other job."""
    if isinstance(outcome, Worked):
        if outcome.handoff and outcome.handoff.get("status") == "blocked":
            return outcome.handoff.get("summary", "")
        return outcome.failure.detail if outcome.failure else None
    if not has_failed(outcome):
        return None
    return outcome.output if isinstance(outcome, Checked) else outcome.problem


def _is_short(folder: Path, times: int = 1) -> bool:
    try:
        disk = os.statvfs(folder)
    except OSError:
        return False
    # A file system that has no fixed number of blocks or inodes reports a total of 0.
    lacks_bytes = disk.f_blocks > 0 and disk.f_bavail * disk.f_frsize < _LAST_BYTES * times
    lacks_inodes = disk.f_files > 0 and disk.f_favail < _LAST_FILES * times
    return lacks_bytes or lacks_inodes


def _refuses_data(folder: Path) -> bool:
    """A spent quota does not show in the free space, so only a write finds it."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(_LAST_BYTES // 4))
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return False
