"""Tells whether a job failed because a disk was full, which must not count against the job."""

import errno
import os
import re
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..model.jobs import Checked, Outcome, Worked, has_failed

_MIN_FREE_BYTES, _MIN_FREE_INODES = 2**20, 16
"""With less than this free, a disk is full."""
_NEARLY_FULL_FACTOR = 1024
"""A job's own report of a full disk is believed if less than this multiple of the minimum is free."""
_DISK_FULL_MESSAGE = re.compile(
    r"(?i)no space left|ENOSPC|EDQUOT|quota exceeded|out of disk ?space|disk is full"
)
_last_seen_full: dict[int, float] = {}
"""When each device was last seen full, on the monotonic clock."""


def note_if_full(folder: Path) -> None:
    """Call this before a job's folder is removed, because removing it can make room again."""
    with suppress(OSError):
        if _is_low_on_space(folder):
            _last_seen_full[folder.stat().st_dev] = time.monotonic()


def full_disk(folders: Iterable[Path]) -> str | None:
    """Returns a message about the first of these folders that cannot take more data, or None."""
    for folder in folders:
        if _is_low_on_space(folder) or _write_fails(folder):
            return f"The disk that holds {folder} has no room left."
    return None


def explain_by_full_disk(outcome: Outcome, folders: list[Path], *, since: float) -> str | None:
    """Returns a message if a full disk explains a failed job, or None. `since` is when the job started."""
    text = _failure_text(outcome)
    if text is None:
        return None
    for folder in folders:
        with suppress(OSError):
            was_full = _last_seen_full.get(folder.stat().st_dev, 0) > since
            # A program that removes its own temporary files leaves only its message as evidence.
            if was_full or (
                _DISK_FULL_MESSAGE.search(text) and _is_low_on_space(folder, factor=_NEARLY_FULL_FACTOR)
            ):
                return f"The disk that holds {folder} had no room left for a job."
    return full_disk(folders)


def _failure_text(outcome: Outcome) -> str | None:
    """Returns the text of a job that failed or was blocked, and None for any other job."""
    if isinstance(outcome, Worked):
        if outcome.handoff and outcome.handoff.get("status") == "blocked":
            return outcome.handoff.get("summary", "")
        return outcome.failure.detail if outcome.failure else None
    if not has_failed(outcome):
        return None
    return outcome.output if isinstance(outcome, Checked) else outcome.problem


def _is_low_on_space(folder: Path, factor: int = 1) -> bool:
    try:
        disk = os.statvfs(folder)
    except OSError:
        return False
    # A file system that has no fixed number of blocks or inodes reports a total of 0.
    lacks_bytes = disk.f_blocks > 0 and disk.f_bavail * disk.f_frsize < _MIN_FREE_BYTES * factor
    lacks_inodes = disk.f_files > 0 and disk.f_favail < _MIN_FREE_INODES * factor
    return lacks_bytes or lacks_inodes


def _write_fails(folder: Path) -> bool:
    """A spent quota does not show in the free space, so only a write finds it."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(_MIN_FREE_BYTES // 4))
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return False
