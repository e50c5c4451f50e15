"""The `analytics` set."""

import csv
import io
from typing import Any, Literal

from .errors import ToolError
from .tables import query
from .tool import ToolUse, writes

_MOST_ROWS, _MOST_POINTS = 200, 10_000


def query_data(use: ToolUse, files: list[str], sql: str) -> str:
    """Run one DuckDB SELECT over CSV, TSV, Parquet and SQLite files of the checkout, and get CSV.

    A file is a table named after it, without folder or extension. SQLite's tables keep their own names.
    `SHOW ALL TABLES` lists them with their columns.
    """
    columns, rows = query(use.checkout, files, sql, _MOST_ROWS + 1)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *rows[:_MOST_ROWS]])
    return text.getvalue() + (f"[Only the first {_MOST_ROWS} rows.]" if len(rows) > _MOST_ROWS else "")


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
    if (suffix := use.checkout.writable(path).suffix.lower()) not in (".png", ".svg"):
        raise ToolError("A chart's path ends in .png or .svg.")
    columns, rows = query(use.checkout, files, sql, _MOST_POINTS + 1)
    if len(columns) < 2 or not 0 < len(rows) <= _MOST_POINTS:
        raise ToolError(f"A chart needs two or more columns, and from 1 to {_MOST_POINTS:,} rows.")
    image = io.BytesIO()
    _figure(columns, rows, kind, title).savefig(image, format=suffix[1:])
    return use.checkout.write(path, image.getvalue())


def _figure(columns: list[str], rows: list[tuple[Any, ...]], kind: str, title: str) -> Any:
    from matplotlib.figure import Figure

    figure: Any = Figure(figsize=(8, 4.5), dpi=150, layout="constrained")
    axes, (x, *series) = figure.subplots(), zip(*rows, strict=True)
    x = [_literal(it) if kind == "bar" or isinstance(it, str) else it for it in x]
    for number, (name, values) in enumerate(zip(columns[1:], series, strict=True)):
        y = [float("nan" if value is None else value) for value in values]
        if kind == "bar":
            width = 0.8 / len(series)
            axes.bar(
                [n - 0.4 + width * (number + 0.5) for n in range(len(x))], y, width, label=_literal(name)
            )
            axes.set_xticks(range(len(x)), x)
        else:
            axes.plot(x, y, "-" if kind == "line" else "o", label=_literal(name))
    axes.set(title=_literal(title), xlabel=_literal(columns[0]))
    axes.legend()
    figure.autofmt_xdate()
    return figure


def _literal(value: object) -> str:
    """Matplotlib reads what stands between two dollar signs as a formula."""
    return str(value).replace("$", r"\$")
