"""The `analytics` tool set: SQL queries and charts over data files in the checkout."""

import csv
import io
from typing import Any, Literal

from .errors import ToolError
from .tables import query
from .tool import ToolUse, writes

_MAX_ROWS = 200
_MAX_POINTS = 10_000


def query_data(use: ToolUse, files: list[str], sql: str) -> str:
    """Run one DuckDB SELECT over CSV, TSV, Parquet and SQLite files of the checkout, and get CSV.

    A file is a table named after it, without folder or extension. SQLite's tables keep their own names.
    `SHOW ALL TABLES` lists them with their columns.
    """
    columns, rows = query(use.checkout, files, sql, _MAX_ROWS + 1)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *rows[:_MAX_ROWS]])
    if len(rows) > _MAX_ROWS:
        text.write(f"[Only the first {_MAX_ROWS} rows.]")
    return text.getvalue()


@writes
def draw_chart(
    use: ToolUse,
    path: str,
    files: list[str],
    sql: str,
    kind: Literal["line", "bar", "scatter"] = "line",
    title: str = "",
) -> str:
    """Draw a query's result as a .png or .svg file. Its first column is the x axis, and each other a series.

    `files` and `sql` are as for query_data.
    """
    suffix = use.checkout.writable(path).suffix.lower()
    if suffix not in (".png", ".svg"):
        raise ToolError("A chart's path ends in .png or .svg.")
    columns, rows = query(use.checkout, files, sql, _MAX_POINTS + 1)
    if len(columns) < 2 or not 0 < len(rows) <= _MAX_POINTS:
        raise ToolError(f"A chart needs two or more columns, and from 1 to {_MAX_POINTS:,} rows.")
    image = io.BytesIO()
    _figure(columns, rows, kind, title).savefig(image, format=suffix[1:])
    return use.checkout.write(path, image.getvalue())


def _figure(columns: list[str], rows: list[tuple[Any, ...]], kind: str, title: str) -> Any:
    from matplotlib.figure import Figure

    figure: Any = Figure(figsize=(8, 4.5), dpi=150, layout="constrained")
    axes = figure.subplots()
    first_column, *series = zip(*rows, strict=True)
    x = [_label(value) if kind == "bar" or isinstance(value, str) else value for value in first_column]
    for number, (name, values) in enumerate(zip(columns[1:], series, strict=True)):
        y = [float("nan" if value is None else value) for value in values]
        if kind == "bar":
            width = 0.8 / len(series)
            positions = [index - 0.4 + width * (number + 0.5) for index in range(len(x))]
            axes.bar(positions, y, width, label=_label(name))
            axes.set_xticks(range(len(x)), x)
        else:
            axes.plot(x, y, "-" if kind == "line" else "o", label=_label(name))
    axes.set(title=_label(title), xlabel=_label(columns[0]))
    axes.legend()
    figure.autofmt_xdate()
    return figure


def _label(value: object) -> str:
    """Escapes dollar signs, because Matplotlib reads the text between two of them as a formula."""
    return str(value).replace("$", r"\$")
