"""The `memory` tool set: notes that a run's agents share. They are stored beside the run's journal."""

import sqlite3
from collections.abc import Generator
from contextlib import closing, contextmanager

from ..processes.masking import mask
from .errors import ToolError
from .tool import ToolUse

LONGEST_NOTE = 10_000


def remember(use: ToolUse, title: str, text: str) -> str:
    """Keep a note for every agent of this run. It replaces your task's earlier note of that title."""
    if len(title) + len(text) > LONGEST_NOTE:
        raise ToolError(f"A note has at most {LONGEST_NOTE:,} characters.")
    author = f"{use.call.job.role.name} in {use.call.job.caller.task}"
    with _notes(use) as notes:
        notes.execute("REPLACE INTO notes VALUES (?, ?, ?)", (mask(title), author, mask(text)))
    return "It is kept."


def recall(use: ToolUse, containing: str = "") -> str:
    """Read the notes that agents of this run have kept, newest first. A note is a claim, not evidence."""
    with _notes(use) as notes:
        rows = notes.execute("SELECT title, author, text FROM notes ORDER BY rowid DESC").fetchall()
    entries = [f"## {title} (by {author})\n{text}" for title, author, text in rows]
    matching = [entry for entry in entries if containing.casefold() in entry.casefold()]
    return "\n\n".join(matching) or "There are none."


@contextmanager
def _notes(use: ToolUse) -> Generator[sqlite3.Connection]:
    path = use.call.context.notes
    if not path:
        raise ToolError("This job has no place for notes.")
    with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as notes:
        notes.execute("CREATE TABLE IF NOT EXISTS notes (title, author, text, UNIQUE (title, author))")
        yield notes
