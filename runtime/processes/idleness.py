"""Tells a job that is stuck from one that works in silence."""

import os
import time
from contextlib import suppress
from pathlib import Path

from . import clock, family


class Idleness:
    def __init__(self, numbers: range, folder: Path, limit: float) -> None:
        self._numbers, self._folder, self._limit = numbers, folder, limit
        self._cpu: dict[int, bytes] = {}
        self._last_sign = clock.now()
        self._wall_offset = time.time() - self._last_sign
        """Turns file dates into clock time. It is as of the last sign, since a suspension shifts it."""

    def is_idle(self, last_output: float) -> bool:
        """Looks for signs of life, cheapest first. It reads the disk, so call it in a thread."""
        now, earlier_sign = clock.now(), self._last_sign
        cpu = family.cpu_times(family.members(self._numbers))
        self._last_sign = now if cpu != self._cpu else max(self._last_sign, last_output)
        self._cpu = cpu
        if now - self._last_sign >= self._limit:
            changed = min(now, _last_change(self._folder) - self._wall_offset)
            self._last_sign = max(self._last_sign, changed)
        if self._last_sign > earlier_sign:
            self._wall_offset = time.time() - now
        return now - self._last_sign >= self._limit


def _last_change(folder: Path) -> float:
    newest = 0.0
    for parent, _, names in os.walk(folder):
        for name in (".", *names):
            with suppress(OSError):
                newest = max(newest, os.lstat(f"{parent}/{name}").st_ctime)
    return newest
