"""Keeps files of the checkout from a CLI that would load them as it starts, whatever its flags say."""

import os
import shutil
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def hide_files(checkout: Path, *names: str) -> Generator[Callable[[], None]]:
    """Gives a function that puts them back early, once the CLI has started, so that the agent sees them."""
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
