"""SQL over data files. DuckDB runs in our process, so it sees only private copies of the files named."""

import json
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import duckdb

from .errors import ToolError
from .rooted_files import RootedFiles

_SECONDS = 60
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "memory_limit": "1GB",
    "max_temp_directory_size": "4GB",
}


def query(
    root: RootedFiles, files: list[str], sql: str, most: int
) -> tuple[list[str], list[tuple[Any, ...]]]:
    """The names of the columns, and the first rows."""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(duckdb.connect(config=_SETTINGS | {"temp_directory": f"{folder}/spill"})) as database,
    ):
        for number, path in enumerate(dict.fromkeys(files)):
            for name, source in _tables(root, path, Path(folder, str(number))):
                database.execute(f"CREATE VIEW {_quoted(name)} AS FROM {source}")
        database.execute("SET allowed_directories = ?", [[folder]])
        database.execute("SET enable_external_access = false; SET lock_configuration = true")
        return _answer(database, sql, most)


def _answer(database: Any, sql: str, most: int) -> tuple[list[str], list[tuple[Any, ...]]]:
    if [statement.type.name for statement in database.extract_statements(sql)] != ["SELECT"]:
        raise ToolError("Give exactly one statement, which only reads.")
    timer = threading.Timer(_SECONDS, database.interrupt)
    timer.start()
    try:
        result = database.sql(sql).limit(most)
        # Python's own type for a time with a zone would need one more library.
        zoned = [str(kind) == "TIMESTAMP WITH TIME ZONE" for kind in result.types]
        fields = [f"make_timestamp(epoch_us(#{n}))" if it else f"#{n}" for n, it in enumerate(zoned, 1)]
        return result.columns, result.project(", ".join(fields)).fetchall()
    except duckdb.InterruptException:
        raise ToolError(f"The query was stopped after {_SECONDS} s.") from None
    finally:
        timer.cancel()


def _tables(root: RootedFiles, path: str, copy: Path) -> Iterator[tuple[str, str]]:
    """Each table's name, and the SQL that reads it."""
    start = _copy(root, path, copy)
    if start.startswith(b"SQLite format 3\0"):
        with suppress(FileNotFoundError):
            _copy(root, f"{root.locate(path)}-wal", Path(f"{copy}-wal"))
        yield from _exported(copy)
    elif start.startswith(b"PAR1"):
        yield Path(path).stem, f"read_parquet({_text(copy)})"
    else:
        # Types that are guessed from the first rows alone would round a later 2.5 to an integer.
        yield Path(path).stem, f"read_csv({_text(copy)}, sample_size = -1)"


def _copy(root: RootedFiles, path: str, copy: Path) -> bytes:
    """Gives the file's first bytes."""
    with root.opened(path) as source, copy.open("wb") as target:
        target.write(start := source.read(16))
        shutil.copyfileobj(source, target)
    return start


def _exported(copy: Path) -> Iterator[tuple[str, str]]:
    """DuckDB would have to download its own reader for SQLite."""
    with closing(sqlite3.connect(copy)) as source:
        listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
        for number, (table,) in enumerate(source.execute(listing).fetchall()):
            rows, export = source.execute(f"SELECT * FROM {_quoted(table)}"), Path(f"{copy}.{number}")
            names = [column[0] for column in rows.description]
            with export.open("w") as file:
                file.writelines(
                    json.dumps(dict(zip(names, row, strict=True)), default=bytes.hex) + "\n" for row in rows
                )
            columns = ", ".join(f"{_text(name)}: '{_type_of(source, table, name)}'" for name in names)
            yield table, f"read_json({_text(export)}, format = 'newline_delimited', columns = {{{columns}}})"


def _type_of(source: sqlite3.Connection, table: str, column: str) -> str:
    """By the values, since SQLite does not hold a column to its declared type."""
    held = source.execute(f"SELECT DISTINCT typeof({_quoted(column)}) FROM {_quoted(table)}")
    kinds = {kind for (kind,) in held} - {"null"}
    if kinds == {"integer"}:
        return "BIGINT"
    return "DOUBLE" if kinds and kinds <= {"integer", "real"} else "VARCHAR"


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _text(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"
