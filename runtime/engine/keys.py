"""The keys of jobs and of questions to people. Whoever asks with the same key gets the same answer.

Journals store these strings. If a key were built differently, a resumed run would repeat its job.
"""

import hashlib
from collections.abc import Sequence

from msgspec import json

from ..model import stage_order
from ..model.jobs import Check, Commit, JobKey, KeyKind, Landing
from ..model.state import Run, Task
from .scope import stage_value


def digest(*values: object) -> str:
    encoded = json.encode(values, order="deterministic")
    return hashlib.blake2b(encoded, digest_size=12).hexdigest()


def _key(kind: KeyKind, *parts: object) -> JobKey:
    return JobKey("/".join([kind, *map(str, parts)]))


def work(run: Run, task: Task) -> JobKey:
    """A critic stage's key names what it judges, so that asking again returns the recorded verdict."""
    is_critic_stage = task.role and run.gives_verdict(task) and not task.assignment.owns
    if not (is_critic_stage and task.attempt):
        return _key("work", task.serial, task.attempts)

    sources = stage_order.built_on(run, task.stage)
    judges_code = any(other.assignment.owns for source in sources for other in source.tasks)
    plans = [] if judges_code else [stage_value(source) for source in sources if source.stage.role]
    artifacts = [pick.commit for pick in stage_order.artifacts_for(run, task)]
    judged = (task.attempt.start.tree, plans, artifacts)
    return _key("verdict", digest(task.id, task.role, task.assignment.item, judged))


def proposal(task: Task) -> JobKey:
    return _key("proposal", task.serial, task.attempts)


def verdict(task: Task | None, critic: str, question: object, lens: str, tree: str, turn: int) -> JobKey:
    task_id = task.id if task else None
    return _key("verdict", digest(task_id, critic, question, lens, tree, turn))


def check(check: Check, commit: Commit) -> JobKey:
    return _key("check", digest(commit.tree, check))


def check_with_home(check: Check, commit: Commit) -> JobKey:
    return _key("home", digest(commit.tree, check))


def merge(onto: Commit, landings: Sequence[Landing]) -> JobKey:
    return _key("merge", digest(onto.id, landings))


def without(onto: Commit, paths: Sequence[str]) -> JobKey:
    return _key("without", digest(onto.id, paths))


def publish(run: Run) -> JobKey:
    return _key("publish", len(run.landed))


def confirm_branch() -> JobKey:
    return _key("publish", "confirm")


def throttle(executor: str, until: float) -> JobKey:
    return _key("throttle", executor, until)


def approval_deadline(asked_at: float) -> JobKey:
    return _key("deadline", asked_at)


def gate_question(run: Run, text: str, task: Task | None, tree: str) -> str:
    """An approval holds for one attempt of a task, or for one final tree of one cycle."""
    about = (task.serial, task.attempts) if task else (run.cycle, tree)
    return f"approval/{digest(text, about)}"


def plan_question(task: Task) -> str:
    return f"plan/{digest(task.serial, task.attempts)}"
