"""A world for the engine with no I/O in it: commits are dicts, and agents and commands are functions."""

import random
from graphlib import TopologicalSorter

from msgspec import json
from msgspec.structs import replace

from teamwright.compiler.plan import Executor, Handoff, Limits, Plan, Role, RunGate, Stage, Team
from teamwright.runtime.engine.api import Engine
from teamwright.runtime.model import events as e
from teamwright.runtime.model import fold, jobs
from teamwright.runtime.model.base import Base, RepoInfo
from teamwright.runtime.model.settings import Settings
from teamwright.runtime.queries.summary import summarise

ROLES = {
    "lead": Role(name="lead", function="planner", access="read", handoff="worklist", prompt="Split."),
    "coder": Role(name="coder", function="worker", access="write", handoff="change", prompt="Write."),
    "scout": Role(name="scout", function="worker", access="read", handoff="report", prompt="Look."),
    "judge": Role(name="judge", function="critic", access="read", handoff="verdict", prompt="Check."),
}
HANDOFFS = {
    name: Handoff(name=name, schema={}, family=(name,))
    for name in ("worklist", "change", "report", "verdict")
}


def stage(id, role="coder", **keys):
    keys = {key: tuple(value) if isinstance(value, list) else value for key, value in keys.items()}
    role = None if "run" in keys else role
    return Stage(id=id, role=role, **{"retries": 2 if role and not keys.get("once") else 0} | keys)


def check(command, **keys):
    return RunGate(name=command, command=command, **keys)


def item(id, *owns, **keys):
    return {"id": id, "title": f"Do {id}", "brief": f"About {id}", "owns": list(owns), **keys}


def plan_of(*stages, gates=(), back_to=(), **team):
    needs = {stage.id: stage.needs for stage in stages}
    order = list(TopologicalSorter(needs).static_order())
    chains = {}
    for id in reversed(order):
        chains[id] = 1 + max((chains[later] for later in needs if id in needs[later]), default=0)
    return Plan(
        blueprint="flow",
        team=Team(name="default", **team),
        stages={stage.id: replace(stage, chain=chains[stage.id]) for stage in stages},
        waves=tuple((id,) for id in order),
        gates=tuple(gates),
        back_to=tuple(back_to),
        roles=ROLES,
        handoffs=HANDOFFS,
        executors={"model": Executor(name="model", kind="scripted")},
    )


def writes(files, **handoff):
    """A turn. A file whose text is None is deleted."""
    return {"write": files, "handoff": handoff}


def says(**handoff):
    return {"handoff": handoff}


def plans(*items):
    return says(tasks=list(items))


def verdict(word, *findings):
    return says(verdict=word, findings=list(findings))


BLOCKED = says(status="blocked", summary="no way", questions=["Which schema?"])
PLAN_AND_BUILD = (stage("plan", "lead"), stage("build", needs=["plan"], for_each="plan.tasks"))


class World:
    """`script` gives each task, "role:task" or "role:" its turns, and `commands` judge a tree's files.

    A command returns a boolean, each test's state, or a whole `Checked`. Jobs finish in the order of their
    start, or of `seed`.
    """

    def __init__(self, plan, script=None, commands=None, files=None, seed=None, limits=None, **settings):
        self.script, self.commands = script or {}, commands or {}
        self.random = None if seed is None else random.Random(seed)
        self.commits, self.branch, self.now = {}, None, 0.0
        self.pending, self.started, self.journal = {}, [], []
        commit = self.commit(None, files or {})
        base = Base(repo_info=RepoInfo(head=commit.id, ref="main"), commit=commit, branch_root=commit.id)
        chosen = {"task": "Build it", "provider": "model", "autonomy": "autonomous"} | settings
        settings = Settings(limits=Limits(**limits or {}), **chosen)
        self.reopen([(0, e.RunStarted(run="R", repository="", plan=plan, settings=settings, base=base))])
        self.tell()

    def reopen(self, journal):
        """As a new process would: from the journal's bytes, with no job running."""
        self.journal = [(at, json.decode(json.encode(event), type=e.Event)) for at, event in journal]
        self.run = fold.begin(self.journal[0][1], 0)
        for at, event in self.journal[1:]:
            fold.apply(self.run, event, at)
        self.engine, self.pending = Engine(self.run), {}

    def tell(self, *events):
        for event in events:
            self.engine.notice(event, self.now)
        step = self.engine.decide(self.now)
        self.journal += [(self.now, event) for event in (*events, *step.events)]
        for id in step.dropped:
            self.pending.pop(id, None)
        self.pending |= {job.id: job for job in step.jobs}
        self.started += step.jobs
        return self

    def finish(self, job):
        self.now += self.pending.pop(job.id).seconds if isinstance(job, jobs.WaitJob) else 0.01
        self.pending.pop(job.id, None)
        return self.tell(e.JobFinished(job.id, self.perform(job)))

    def go(self, holding=(), each=None):
        """Until the run stops, or only the jobs of the tasks in `holding` are left."""
        for _ in range(100_000):
            free = [job for job in self.pending.values() if task_of(job) not in holding]
            if self.run.status != "running" or not free:
                return self
            self.finish(self.random.choice(free) if self.random else free[0])
            if each:
                each(self)
        raise AssertionError("the run does not end")

    def until(self, kind):
        """Finishes jobs until one of that kind is pending, and returns it."""
        while not (found := [job for job in self.pending.values() if isinstance(job, kind)]):
            self.finish(next(iter(self.pending.values())))
        return found[0]

    def resume(self, retry_blocked=False, **limits):
        self.reopen(self.journal)
        settings = replace(self.run.settings, limits=replace(self.run.settings.limits, **limits))
        return self.tell(e.Resumed(settings, retry_blocked))

    def decide(self, approved=True, **decision):
        decided = e.Decided(next(iter(self.run.waiting_for)), approved, **decision)
        if self.run.status == "running":
            return self.tell(decided)
        self.journal.append((self.now, decided))
        return self.resume()

    # What a test looks at

    @property
    def status(self):
        return self.run.status

    @property
    def files(self):
        return self.commits[self.branch][1] if self.branch else None

    def task(self, id):
        return [task for task in summarise(self.run).tasks if task.id == id][-1]

    def categories(self, id):
        return [failure.category for failure in self.task(id).failures]

    def calls(self, task=None, role=None):
        agents = (job for job in self.started if isinstance(job, jobs.AgentJob))
        return [job for job in agents if task in (None, job.caller.task) and role in (None, job.role.name)]

    def checks(self):
        return [job for job in self.started if isinstance(job, jobs.CheckJob)]

    def at_work(self):
        return [task_of(job) for job in self.pending.values() if task_of(job)]

    # What stands in for git and processes

    def commit(self, parent, files):
        tree = json.encode(files, order="sorted").decode()
        id = f"{hash((parent, tree)):x}"
        self.commits[id] = parent, files
        return jobs.Commit(id, tree)

    def laid(self, files, *picks):
        for pick in filter(None, picks):
            files = files | {path: self.commits[pick.commit][1].get(path) for path in pick.paths}
        return {path: text for path, text in files.items() if text is not None}

    def perform(self, job):
        match job:
            case jobs.AgentJob() | jobs.CommandJob():
                return self.work(job)
            case jobs.CheckJob():
                return self.check(job)
            case jobs.MergeJob():
                commits = [job.onto]
                for landing in job.landings:
                    files = self.laid(self.commits[commits[-1].id][1], landing.pick)
                    commits.append(self.commit(commits[-1].id, files))
                return jobs.Merged(commits=tuple(commits[1:]))
            case jobs.PublishJob():
                self.branch = job.commits[-1] if job.commits else job.onto
                return jobs.Published(commit=self.branch)
        return jobs.Done()

    def turn(self, job):
        role = job.role.name if isinstance(job, jobs.AgentJob) else ""
        keys = (f"{role}:{job.caller.task}", job.caller.task, f"{role}:", "*")
        turns = next(self.script[key] for key in keys if key in self.script)
        turns = turns(job) if callable(turns) else turns
        return turns[min(job.caller.turn, len(turns) - 1)] if isinstance(turns, list) else turns

    def work(self, job):
        turn, start = self.turn(job), job.start
        before = self.commits[start.commit][1] if start.commit else {}
        after = self.laid(self.laid(before, start.carried) | turn.get("write", {}))
        files = tuple(sorted(path for path in before | after if before.get(path) != after.get(path)))
        created = tuple(path for path in files if path not in before)
        change = jobs.Change(
            commit=self.commit(start.commit, after).id, files=files, created=created, added=len(files)
        )
        measured = {
            "change": change if files and start.measured else None,
            "usage": turn.get("usage", jobs.Usage()),
        }
        if artifacts := turn.get("artifacts"):
            measured["artifacts"] = jobs.Pick(self.commit(None, artifacts).id, tuple(artifacts))
        if problem := {key: turn[key] for key in ("failure", "outage") if key in turn}:
            return jobs.Worked(**problem, **measured)
        handoff = {
            "status": "done",
            "summary": f"finished {job.caller.task}",
            "files": list(turn.get("write", ())),
        }
        return jobs.Worked(handoff=handoff | turn.get("handoff", {}), **measured)

    def check(self, job):
        if not job.check.commands:
            return jobs.Checked(passed=None)
        command = job.check.commands[0].command
        name, *arguments = [command] if isinstance(command, str) else command
        result = self.commands[name](self.commits[job.commit][1], *arguments)
        if isinstance(result, jobs.Checked):
            return result
        tests = result if isinstance(result, dict) else None
        passed = result if tests is None else not {"failed", "broken"} & set(tests.values())
        report = None if tests is None else jobs.pack_tests(tests)
        return jobs.Checked(
            passed=passed, commands=(command,), report=report, output="" if passed else "it is red"
        )


def task_of(job):
    return job.caller.task if isinstance(job, jobs.AgentJob | jobs.CommandJob) else None
