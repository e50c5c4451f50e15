"""Runs SQL over data files. DuckDB runs outside the sandbox, so it gets only private copies of them."""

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

from ..processes import clock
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
    root: RootedFiles, files: list[str], sql: str, limit: int
) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Returns the names of the columns, and the first `limit` rows."""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(duckdb.connect(config=_SETTINGS | {"temp_directory": f"{folder}/spill"})) as database,
    ):
        for number, path in enumerate(dict.fromkeys(files)):
            for name, source in _tables(root, path, Path(folder, str(number))):
                database.execute(f"CREATE VIEW {_quoted(name)} AS FROM {source}")
        database.execute("SET allowed_directories = ?", [[folder]])
        database.execute("SET enable_external_access = false; SET lock_configuration = true")
        return _run_select(database, sql, limit)


def _run_select(database: Any, sql: str, limit: int) -> tuple[list[str], list[tuple[Any, ...]]]:
    if [statement.type.name for statement in database.extract_statements(sql)] != ["SELECT"]:
        raise ToolError("Give exactly one statement, which only reads.")
    finished = threading.Event()
    threading.Thread(target=_interrupt_at_time_limit, args=(database, finished)).start()
    try:
        result = database.sql(sql).limit(limit)
        fields: list[str] = []
        for number, column_type in enumerate(result.types, 1):
            if str(column_type) == "TIMESTAMP WITH TIME ZONE":
                # DuckDB needs one more library to return a time with a zone, so this converts it to UTC.
                fields.append(f"make_timestamp(epoch_us(#{number}))")
            else:
                fields.append(f"#{number}")
        return result.columns, result.project(", ".join(fields)).fetchall()
    except duckdb.InterruptException:
        raise ToolError(f"The query was stopped after {_SECONDS} s.") from None
    finally:
        finished.set()


def _interrupt_at_time_limit(database: Any, finished: threading.Event) -> None:
    """Unlike `threading.Timer`, this does not count time for which the run is suspended."""
    deadline = clock.now() + _SECONDS
    while clock.now() < deadline:
        if finished.wait(deadline - clock.now()):
            return
    database.interrupt()


def _tables(root: RootedFiles, path: str, copy: Path) -> Iterator[tuple[str, str]]:
    """Copies a data file, and yields the name of each table in it with the SQL that reads the table."""
    start = _copy(root, path, copy)
    if start.startswith(b"SQLite format 3\0"):
        with suppress(FileNotFoundError):
            _copy(root, f"{root.locate(path)}-wal", Path(f"{copy}-wal"))
        yield from _export_sqlite(copy)
    elif start.startswith(b"PAR1"):
        yield Path(path).stem, f"read_parquet({_literal(copy)})"
    else:
        # Types that are guessed from the first rows alone would round a later 2.5 to an integer.
        yield Path(path).stem, f"read_csv({_literal(copy)}, sample_size = -1)"


def _copy(root: RootedFiles, path: str, copy: Path) -> bytes:
    """Returns the file's first bytes, which show its format."""
    with root.opened(path) as source, copy.open("wb") as target:
        start = source.read(16)
        target.write(start)
        shutil.copyfileobj(source, target)
    return start


def _export_sqlite(copy: Path) -> Iterator[tuple[str, str]]:
    """Exports each SQLite table as JSON lines, because DuckDB would have to download its SQLite reader."""
    with closing(sqlite3.connect(copy)) as source:
        listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
        for number, (table,) in enumerate(source.execute(listing).fetchall()):
            rows = source.execute(f"SELECT * FROM {_quoted(table)}")
            export = Path(f"{copy}.{number}")
            names = [column[0] for column in rows.description]
            with export.open("w") as file:
                for row in rows:
                    record = dict(zip(names, row, strict=True))
                    file.write(json.dumps(record, default=bytes.hex) + "\n")
            columns = ", ".join(f"{_literal(name)}: '{_column_type(source, table, name)}'" for name in names)
            yield (
                table,
                f"read_json({_literal(export)}, format = 'newline_delimited', columns = {{{columns}}})",
            )


def _column_type(source: sqlite3.Connection, table: str, column: str) -> str:
    """Chooses a DuckDB type from the column's values, because SQLite does not enforce declared types."""
    rows = source.execute(f"SELECT DISTINCT typeof({_quoted(column)}) FROM {_quoted(table)}")
    kinds = {kind for (kind,) in rows} - {"null"}
    if kinds == {"integer"}:
        return "BIGINT"
    return "DOUBLE" if kinds and kinds <= {"integer", "real"} else "VARCHAR"


def _quoted(name: str) -> str:
    """Quotes an SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def _literal(value: object) -> str:
    """Quotes an SQL string."""
    return "'" + str(value).replace("'", "''") + "'"
