"""Moves files out of the checkout while a CLI starts, for CLIs that load them whatever their flags say."""

import os
import shutil
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def hide_files(checkout: Path, *names: str) -> Generator[Callable[[], None]]:
    """Yields a function that restores the files. Call it once the CLI has started, so the agent sees them."""
    aside = checkout.with_name(f"{checkout.name}.aside")
    moved = [name for name in names if os.path.lexists(checkout / name)]

    def put_back() -> None:
        while moved:
            name = moved.pop()
            if checkout.is_dir() and not os.path.lexists(checkout / name):
                (aside / name).rename(checkout / name)
        shutil.rmtree(aside, ignore_errors=True)

    for name in moved:
        aside.mkdir(exist_ok=True)
        (checkout / name).rename(aside / name)
    try:
        yield put_back
    finally:
        put_back()
