"""Detects a job that hangs: it prints nothing, uses no CPU time and changes no file."""

import os
import time
from contextlib import suppress
from pathlib import Path

from . import clock, process_tree


class IdleDetector:
    def __init__(self, numbers: range, folder: Path, limit: float) -> None:
        self._numbers = numbers
        self._folder = folder
        self._limit = limit
        self._cpu_times: dict[int, bytes] = {}
        self._last_activity = clock.now()
        self._wall_offset = time.time() - self._last_activity
        """Converts file dates to `clock` time. A suspension shifts it, so each activity renews it."""

    def is_idle(self, last_output: float) -> bool:
        """Looks for activity, with the cheapest test first. It reads the disk, so call it in a thread."""
        now = clock.now()
        previous_activity = self._last_activity
        cpu_times = process_tree.cpu_times(process_tree.members(self._numbers))
        if cpu_times != self._cpu_times:
            self._last_activity = now
        else:
            self._last_activity = max(self._last_activity, last_output)
        self._cpu_times = cpu_times
        if now - self._last_activity >= self._limit:
            file_changed = min(now, _last_file_change(self._folder) - self._wall_offset)
            self._last_activity = max(self._last_activity, file_changed)
        if self._last_activity > previous_activity:
            self._wall_offset = time.time() - now
        return now - self._last_activity >= self._limit


def _last_file_change(folder: Path) -> float:
    newest = 0.0
    for parent, _, names in os.walk(folder):
        for name in (".", *names):
            with suppress(OSError):
                newest = max(newest, os.lstat(f"{parent}/{name}").st_ctime)
    return newest
