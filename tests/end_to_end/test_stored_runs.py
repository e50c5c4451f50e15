"""Runs that a released version stored still open, whole, and resume. See journals/README.md.

These tests know events by the strings that are stored, so renaming a class or a field cannot satisfy them.
"""

import copy
import hashlib
import io
import json
import re
import sqlite3
from collections import Counter
from contextlib import ExitStack, closing
from itertools import groupby
from pathlib import Path
from typing import get_args

import msgspec
import pytest
from forking import project as project
from stored_format import describe

from teamwright.cli.terminal.output import lines_for
from teamwright.cli.views.event_lines import narrate
from teamwright.runtime.engine.machine import Engine
from teamwright.runtime.model import fold
from teamwright.runtime.model.events import Event
from teamwright.runtime.model.jobs import Job
from teamwright.runtime.model.state import StageState, Status, TaskState
from teamwright.runtime.queries.summary import summarise
from teamwright.runtime.storage.journal import Journal
from teamwright.runtime.storage.run_folders import RunFolder

FOLDER = Path(__file__).parent / "journals"
FROM_PEOPLE = {"Said", "Decided", "PauseAsked", "CancelAsked"}
FROM_OUTSIDE_THE_ENGINE = FROM_PEOPLE | {"Resumed", "JobFinished", "JobPlaced", "Stalled"}
SUCCESSES = {
    "check": {"kind": "checked", "passed": True},
    "merge": {"kind": "merged", "commits": [{"id": "new", "tree": "new"}]},
    "publish": {"kind": "published", "commit": "new"},
}


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


JOURNALS = {path.stem: read_lines(path) for path in sorted(FOLDER.glob("*.jsonl")) if "." not in path.stem}
MOMENTS = {name: read_lines(FOLDER / f"{name}.summaries.jsonl") for name in JOURNALS if name != "format-1"}
RELEASED_LESSONS = json.loads((FOLDER / "lessons.json").read_bytes())
RELEASED_FORMAT = set((FOLDER / "format-1.fields.txt").read_text().splitlines())


def moments(keep=lambda name, moment: True):
    return [
        pytest.param(name, moment, id=f"{name}: {moment['moment']}")
        for name in MOMENTS
        for moment in MOMENTS[name]
        if keep(name, moment)
    ]


def was_resumed_later(name, moment):
    return bool(events_of("Resumed", JOURNALS[name][moment["events"] :]))


def events_of(tag, rows):
    return [event for _, event in rows if event["type"] == tag]


def write_journal(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA user_version = 1")
        db.execute("CREATE TABLE events (seq INTEGER PRIMARY KEY, at REAL, event BLOB) STRICT")
        encoded = [(at, json.dumps(event).encode()) for at, event in rows]
        db.executemany("INSERT INTO events VALUES (NULL, ?, ?)", encoded)
    return path


def decode(event):
    return msgspec.json.decode(json.dumps(event), type=Event)


def encode(value):
    return json.loads(msgspec.json.encode(value))


def load(rows):
    (started_at, started), *rest = rows
    run = fold.begin(decode(started), started_at)
    for at, event in rest:
        fold.apply(run, decode(event), at)
    return run


def without_new_keys(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_new_keys(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [without_new_keys(*pair) for pair in zip(now, then, strict=True)]
    return now


# The format


def test_every_released_tag_field_and_choice_is_still_read():
    # A field that was required may gain a default.
    needed = {fact for fact in RELEASED_FORMAT if not fact.endswith(" is required")}
    facts = describe(Event)
    # A field that now takes any string still reads each of its old choices.
    any_string = tuple(fact.removesuffix("str") + '"' for fact in facts if fact.endswith(" may be str"))
    assert sorted(fact for fact in needed - facts if not fact.startswith(any_string)) == []


def test_a_field_that_old_runs_lack_has_a_default():
    added = describe(Event) - RELEASED_FORMAT
    required = [fact.removesuffix(" is required") for fact in added if fact.endswith(" is required")]
    for path in required:
        parent = path.rpartition(".")[0]
        assert not any(fact.startswith(f"{parent}.") for fact in RELEASED_FORMAT), f"{path} needs a default"


def test_jobs_keep_their_kinds():
    assert tags_at("", Job) >= {"agent", "command", "check", "merge", "publish", "notify", "wait"}


def tags_at(path, root=Event):
    pattern = re.compile(rf"{re.escape(path)}<(\w+)> is tagged in \w+")
    return {match[1] for match in map(pattern.fullmatch, describe(root)) if match}


def test_the_stored_runs_hold_every_event_and_every_kind():
    rows = [row for name in MOMENTS for row in JOURNALS[name]]
    assert {event["type"] for _, event in rows} == tags_at("")

    outcomes = {event["outcome"]["kind"] for event in events_of("JobFinished", rows)}
    assert outcomes == tags_at("<JobFinished>.outcome")

    # The `notify` command is the one job that is never journalled.
    assert {event["kind"] for event in events_of("JobStarted", rows)} == tags_at("", Job) - {"notify"}

    stages = [stage for event in events_of("RunStarted", rows) for stage in event["plan"]["stages"].values()]
    gates = {gate["kind"] for stage in stages for gate in stage["gates"]}
    assert gates >= {"require", "run", "critic", "approval"}


def test_the_stored_runs_hold_every_state():
    summaries, stages = [], set()
    for name in MOMENTS:
        for moment in MOMENTS[name]:
            summaries.append(moment["summary"])
            stages.update(stage.state for stage in load(JOURNALS[name][: moment["events"]]).stages.values())

    statuses = {status for part in get_args(Status) for status in get_args(part)}
    assert {summary["status"] for summary in summaries} == statuses
    assert {summary["verified"] for summary in summaries if summary["status"] == "passed"} == {True, False}
    assert {task["state"] for summary in summaries for task in summary["tasks"]} == set(get_args(TaskState))
    assert stages == set(get_args(StageState))


# Reading


@pytest.mark.parametrize("name", JOURNALS)
def test_no_stored_field_is_lost_in_reading(name, tmp_path):
    with closing(Journal(write_journal(tmp_path / "journal.db", JOURNALS[name]))) as journal:
        read = [[entry.at, encode(entry.event)] for entry in journal.read_new()]
    assert without_new_keys(read, JOURNALS[name]) == JOURNALS[name]


def test_token_counts_and_files_are_read():
    summary = summarise(load(JOURNALS["format-1"]))
    assert (summary.status, summary.verified, summary.cycles) == ("passed", True, 2)
    assert summary.usage.input_tokens == 100
    assert [(task.id, task.state, task.files) for task in summary.tasks if task.stage == "build"] == [
        ("build/a", "done", ("a.txt", "extra.txt")),
        ("build/b", "stuck", ()),
        ("build/c", "done", ("t::old",)),
    ]


def store_as_the_release_did(project, rows):
    """Makes the journal a run of this project, in the folder where the release kept its runs.

    The run's own commits are not stored, so the project's commit stands in for its base and its branch.
    """
    project.commit()
    head = project.git("rev-parse", "HEAD").strip()
    (at, started), *rest = copy.deepcopy(rows)
    started["repository"] = str(project.root)
    started["base"]["survey"]["head"] = head
    project.git("branch", f"teamwright/{started['run']}")
    for event in events_of("JobFinished", rest):
        if event["outcome"]["kind"] == "published" and "commit" in event["outcome"]:
            event["outcome"]["commit"] = head
    digest = hashlib.sha256(bytes(project.root)).hexdigest()[:12]
    path = Path(project.env["ORCHESTRATE_HOME"], "repositories", digest, "runs", started["run"])
    write_journal(path / "journal.db", [[at, started], *rest])
    return RunFolder(path)


@pytest.mark.parametrize(("name", "moment"), moments())
def test_a_stored_run_is_reported_as_the_release_reported_it(name, moment, project):
    released = moment["summary"]
    folder = store_as_the_release_did(project, JOURNALS[name][: moment["events"]])
    with ExitStack() as stack:
        if released["status"] == "running":
            stack.enter_context(folder.held())
        summary = project.run("report", "--json").expect(0).json
        status = project.run("status", "--preset", "full", "--show-skill-candidates").expect(0).out
        report = project.run("report").expect(0).out
        markdown = project.run("report", "--format", "markdown").expect(0).out

    assert without_new_keys(summary, released) == released
    for page in (status, report, markdown):
        assert released["run"] in page and released["status"] in page.lower()
    for task in released["tasks"]:
        assert task["id"] in status


@pytest.mark.parametrize("name", RELEASED_LESSONS)
def test_a_stored_run_teaches_the_lessons_that_the_release_drew(name, project):
    store_as_the_release_did(project, JOURNALS[name])
    assert project.run("skill-candidates", "list", "--json").expect(0).json == RELEASED_LESSONS[name]


@pytest.mark.parametrize("name", MOMENTS)
def test_a_stored_run_is_narrated(name, tmp_path):
    with closing(Journal(write_journal(tmp_path / "journal.db", JOURNALS[name]))) as journal:
        first, *rest = journal.read_new()
    run = fold.begin(first.event, first.at)
    lines = list(narrate(run, [first]))
    for _, step in groupby(rest, key=lambda entry: entry.at):
        entries = list(step)
        for entry in entries:
            fold.apply(run, entry.event, entry.at)
        lines += narrate(run, entries)
    text = "\n".join(lines_for(io.StringIO(), lines))
    for event in events_of("JobStarted", JOURNALS[name]):
        if event["key"].startswith("work/"):
            assert f"{event['task']} started" in text


# Resuming


def replay(rows, start):
    """Gives today's engine the run as it was after `start` events, and then what the release was told.

    Returns the run, and the events that today's engine decided on.
    """
    run = load(rows[:start])
    engine, decided = Engine(run), []
    key_of_job = {event["job"]: event["key"] for event in events_of("JobStarted", rows)}
    # The events of one transaction have the same time.
    for at, transaction in groupby(rows[start:], key=lambda row: row[0]):
        events = [event for _, event in transaction]
        for event in events:
            if event["type"] == "Resumed":
                engine = Engine(run)
            if "job" in event and event["type"] in FROM_OUTSIDE_THE_ENGINE:
                key = key_of_job[event["job"]]
                assert key in run.running, f"The release ran {key}, and this engine runs {list(run.running)}"
                event = event | {"job": run.running[key].started.job}
            if event["type"] in FROM_OUTSIDE_THE_ENGINE:
                engine.notice(decode(event), at)
        if any(event["type"] not in FROM_PEOPLE for event in events):
            decided += decide(engine, at, released_keys=set(key_of_job.values()))
    return run, decided


def decide(engine, at, released_keys):
    """Lets the engine decide. A check, merge or publish that the release did not have succeeds at once."""
    step = engine.decide(at)
    rows = [[at, encode(event)] for event in step.events]
    new_jobs = [event for event in events_of("JobStarted", rows) if event["key"] not in released_keys]
    for job in new_jobs:
        assert job["kind"] in SUCCESSES, f"The release did not run {job}"
        engine.notice(
            decode({"type": "JobFinished", "job": job["job"], "outcome": SUCCESSES[job["kind"]]}), at
        )
    return rows + decide(engine, at, released_keys) if new_jobs else rows


def keys_in(rows):
    jobs = Counter(event["key"] for event in events_of("JobStarted", rows))
    return jobs + Counter(event["question"]["key"] for event in events_of("Asked", rows))


def released_keys_in(rows, name):
    released = keys_in(JOURNALS[name])
    return {key: count for key, count in keys_in(rows).items() if key in released}


@pytest.mark.parametrize("name", MOMENTS)
def test_jobs_and_questions_have_the_keys_that_the_release_gave_them(name):
    """A key hashes or spells out what is asked. With another key, a resumed run would ask it again."""
    _, decided = replay(JOURNALS[name], start=1)
    assert released_keys_in(decided, name) == keys_in(JOURNALS[name])


def test_the_stored_runs_hold_every_kind_of_key():
    kinds = {key.partition("/")[0] for name in MOMENTS for key in keys_in(JOURNALS[name])}
    assert kinds >= {"work", "proposal", "verdict", "check", "merge", "publish"}
    assert kinds >= {"throttle", "deadline", "approval", "plan"}


@pytest.mark.parametrize(("name", "moment"), moments(was_resumed_later))
def test_an_unfinished_run_resumes_with_only_the_jobs_that_were_left(name, moment):
    rows, start = JOURNALS[name], moment["events"]
    run, decided = replay(rows, start)
    assert released_keys_in(decided, name) == keys_in(rows[start:])
    summary, released = encode(summarise(run)), MOMENTS[name][-1]["summary"]
    for key in ("status", "verified", "tree", "branch", "agent_calls"):
        assert summary[key] == released[key]


@pytest.mark.parametrize("name", MOMENTS)
def test_a_run_that_was_killed_after_any_step_repeats_no_finished_job(name):
    rows = JOURNALS[name]
    released_keys = keys_in(rows)
    for cut in range(1, len(rows)):
        if rows[cut][0] == rows[cut - 1][0]:
            continue
        run = load(rows[:cut])
        # A branch that git refused is tried again.
        finished = {key for key in run.outcomes if not key.startswith("publish/")}
        at = rows[cut][0]
        engine = Engine(run)
        engine.notice(decode({"type": "Resumed", "settings": encode(run.settings)}), at)
        decided = [[at, encode(event)] for event in engine.decide(at).events]
        assert finished.isdisjoint(keys_in(decided))
        # An agent or command with a key that the release never used would be an old job under a new name.
        for job in events_of("JobStarted", decided):
            assert job["key"] in released_keys or job["kind"] not in ("agent", "command")
