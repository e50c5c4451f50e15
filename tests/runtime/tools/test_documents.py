import sqlite3
from contextlib import closing

import docx
import duckdb
import pptx
import pytest
from sites import write

SALES = "region,amount\nnorth,10\nsouth,5\nnorth,2.5\n"
TOTALS = "SELECT region, sum(amount) AS total FROM sales GROUP BY 1 ORDER BY 1"
REPORT = """# Sales

They **rose**, says [the ledger](https://example.com/l) in `List<int>` & <b>.

1. North
   - Oslo
2. South
3.

> Quoted.

| Region | Total |
|---|---|
| north | 12.5 |

![Totals](<my chart.png>)
"""


@pytest.fixture
def sales(bench):
    write(bench.folder, {"data/sales.csv": SALES})
    return ["data/sales.csv"]


def test_one_query_joins_csv_parquet_and_sqlite(bench, sales):
    duckdb.sql("SELECT 'north' AS region, 2 AS rate").write_parquet(str(bench.folder / "rates.parquet"))
    with closing(sqlite3.connect(bench.folder / "app.db", isolation_level=None)) as live:
        live.executescript(
            """PRAGMA journal_mode = wal; CREATE TABLE "it's empty" (a);
            CREATE TABLE staff (region, code, photo); INSERT INTO staff VALUES ('north', '007', x'ff')"""
        )
        sql = (
            "SELECT code, sum(amount * rate) AS n FROM sales NATURAL JOIN rates NATURAL JOIN staff GROUP BY 1"
        )
        files = [*sales, "rates.parquet", "app.db"]
        assert bench.does("query_data", files=files, sql=sql) == "code,n\n007,25.0\n"
        assert "it's empty" in bench.does("query_data", files=files, sql="SHOW ALL TABLES")


def test_a_result_is_bounded_and_times_are_in_utc(bench):
    assert bench.does("query_data", files=[], sql="FROM range(1000000000)").endswith(
        "199\n[Only the first 200 rows.]"
    )
    zoned = "SELECT TIMESTAMPTZ '2026-01-01 12:00:00+02' AS t;"
    assert bench.does("query_data", files=[], sql=zoned) == "t\n2026-01-01 10:00:00\n"


@pytest.mark.parametrize(
    "sql",
    [
        "FROM read_text('{user}/mine.csv')",
        "FROM '{user}/mine.csv'",
        "FROM glob('{user}/*')",
        "COPY sales TO '{user}/made.csv'",
        "SET enable_external_access = true; FROM '{user}/mine.csv'",
    ],
)
def test_a_query_reaches_no_other_file(bench, sales, sql):
    write(bench.place.user, {"mine.csv": "private"})
    assert "private" not in bench.refuses("query_data", files=sales, sql=sql.format(user=bench.place.user))
    assert [path.name for path in bench.place.user.iterdir()] == ["mine.csv"]


def test_a_chart_goes_into_a_document_and_a_deck(bench, sales):
    bench.does("draw_chart", path="my chart.png", files=sales, sql=TOTALS, kind="bar", title=r"$\x and $")
    bench.does("write_docx", path="out/report.docx", markdown=REPORT)
    document = docx.Document(bench.folder / "out/report.docx")
    assert [run.text for run in document.paragraphs[1].runs if run.bold] == ["rose"]
    assert len(document.inline_shapes) == 1
    assert bench.does("read_docx", path="out/report.docx").split("\n\n") == [
        "# Sales",
        "They rose, says the ledger (https://example.com/l) in List<int> & <b>.",
        *("1.\tNorth", "- Oslo", "2.\tSouth", "3.\t", "Quoted."),
        "| Region | Total |\n| north | 12.5 |",
    ]
    slide = {"title": "Totals", "bullets": ["Up", "Away"], "image": "my chart.png", "notes": "Smile."}
    bench.does("write_pptx", path="talk.pptx", title="Sales", slides=[slide])
    assert pptx.Presentation(bench.folder / "talk.pptx").slides[1].shapes[-1].image.ext == "png"
    assert (
        bench.does("read_pptx", path="talk.pptx")
        == "## Slide 1\nSales\n## Slide 2\nTotals\nUp\nAway\nNotes: Smile."
    )


def test_a_document_keeps_to_the_checkout_and_a_broken_one_is_an_error(bench):
    write(bench.folder, {"text.docx": "Just text."})
    assert "leads outside" in bench.refuses("write_docx", path="a.docx", markdown="![](../../user/a.png)")
    assert "leads outside" in bench.refuses("write_pptx", path="../a.pptx", title="", slides=[])
    assert "not a zip file" in bench.refuses("read_docx", path="text.docx")


def test_a_query_that_runs_too_long_is_stopped(bench, monkeypatch):
    monkeypatch.setattr("teamwright.runtime.tools.tables._SECONDS", 0.5)
    sql = "SELECT sum(hash(n)) FROM range(1000000000000) AS numbers(n)"
    assert bench.refuses("query_data", files=[], sql=sql) == "The query was stopped after 0.5 s."
