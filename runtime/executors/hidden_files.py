"""Moves files out of the checkout while a CLI starts, for CLIs that load them whatever their flags say."""

import os
import shutil
from collections.abc import Callable, Generator
from contextlib import contextmanager
from functools import partial
from pathlib import Path


@contextmanager
def hide_files(checkout: Path, *names: str) -> Generator[Callable[[], None]]:
    """Yields a function that restores the files. Call it once the CLI has started, so the agent sees them."""
    aside = _aside(checkout)
    for name in names:
        if os.path.lexists(checkout / name):
            aside.mkdir(exist_ok=True)
            (checkout / name).rename(aside / name)
    try:
        yield partial(restore_hidden_files, checkout)
    finally:
        restore_hidden_files(checkout)


def restore_hidden_files(checkout: Path) -> None:
    """Moves back whatever is still hidden, even if the process that hid it was killed."""
    aside = _aside(checkout)
    if not aside.is_dir():
        return
    for path in list(aside.iterdir()):
        if checkout.is_dir() and not os.path.lexists(checkout / path.name):
            path.rename(checkout / path.name)
    shutil.rmtree(aside, ignore_errors=True)


def _aside(checkout: Path) -> Path:
    return checkout.with_name(f"{checkout.name}.aside")
