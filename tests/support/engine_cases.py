"""Hypothesis strategies for whole runs of the engine.

A case is plain data, so a failure shrinks to a few stages, mishaps and interruptions. The simplest value of
each strategy is the one where nothing goes wrong.
"""

from dataclasses import dataclass

from hypothesis import strategies as st
from world import check, item, plan_of, stage

from teamwright.compiler.plan import ApprovalGate, CriticGate, Plan

PATHS = ["a.txt", "b.txt", "src/c.txt", "src/d.txt", "docs/e.txt"]
CLEAN = check("clean")
CRITIC = CriticGate(name="judge", role="judge", lenses=("x", "y"))
APPROVAL = ApprovalGate(name="ok", question="Ok?")
MISHAPS = ["bad work", "stray file", "replan", "blocked", "crash", "rate limit", "late rate limit", "login"]

patterns = st.sampled_from([*PATHS, "src/**", "*.txt", "**"])
gate_lists = st.lists(st.sampled_from([CLEAN, CRITIC, APPROVAL]), unique_by=lambda gate: gate.name)
# Each number picks the pending job that finishes next, and the list repeats.
orders = st.lists(st.integers(0, 3), min_size=1, max_size=7)


def rarely(value, otherwise=None):
    return st.sampled_from([otherwise] * 4 + [value])


def interruptions(*actions):
    """What happens to the run, by the number of jobs that have finished before it."""
    return st.dictionaries(st.integers(0, 20), st.sampled_from(actions), max_size=5)


@dataclass
class Case:
    plan: Plan
    worklist: list
    """What every planner answers."""
    settings: dict
    limits: dict
    order: list
    mishaps: dict
    """What goes wrong, by the number of the agent call."""
    interruptions: dict
    answers: list
    """A person's decisions, in order. After the last one they approve everything."""
    retries_blocked: int
    """How often the person resumes with --retry-blocked after the run has ended."""

    def __repr__(self):
        stages = [_unusual_fields(each) for each in self.plan.stages.values()]
        final = {"gates": [gate.name for gate in self.plan.gates], "back_to": self.plan.back_to}
        return f"Case({vars(self) | {'plan': {'stages': stages} | final}})"


def _unusual_fields(shown):
    usual = stage("", None)
    names = (name for name in shown.__struct_fields__ if getattr(shown, name) != getattr(usual, name))
    fields = {name: getattr(shown, name) for name in names}
    return fields | {"gates": [gate.name for gate in shown.gates]}


@st.composite
def stages_after(draw, earlier):
    id = f"s{len(earlier)}"
    needed = [other for other in earlier if draw(st.booleans())]
    needs = [other.id for other in needed]
    role = draw(st.sampled_from(["coder", "lead", "coder", "judge", "scout"]))
    keys = {
        "needs": needs,
        "retries": draw(st.integers(0, 2)),
        "back_to": draw(st.sampled_from([[], [id], needs[:1]])),
        "gates": draw(gate_lists),
        "when": draw(rarely("cycle > 1")),
    }
    planners = [other.id for other in needed if other.role == "lead" and not other.when]
    if planners:
        return stage(id, for_each=f"{planners[0]}.tasks", max_stuck=draw(st.integers(0, 1)), **keys)
    if role == "coder":
        keys["owns"] = draw(st.lists(patterns, min_size=1, max_size=2))
        keys["plan_first"] = draw(rarely("judge"))
    if role in ("coder", "scout") and draw(rarely(True)):
        keys |= {"once": True, "retries": 0}
    return stage(id, role, **keys)


@st.composite
def plans(draw):
    stages = [stage("plan", "lead")] if draw(st.booleans()) else []
    for _ in range(draw(st.integers(1, 5))):
        stages.append(draw(stages_after(tuple(stages))))
    return plan_of(*stages, gates=draw(gate_lists), back_to=draw(st.sampled_from([[], [stages[0].id]])))


@st.composite
def worklists(draw):
    items = []
    for id in "pqrs"[: draw(st.integers(1, 4))]:
        needs = [other["id"] for other in items if draw(rarely(True))]
        items.append(item(id, draw(patterns), needs=needs))
    return items


cases = st.builds(
    Case,
    plan=plans(),
    worklist=worklists(),
    settings=st.fixed_dictionaries(
        {"workers": st.integers(1, 4), "autonomy": st.sampled_from(["autonomous", "approve"])}
    ),
    limits=st.fixed_dictionaries({"max_cycles": st.integers(1, 3), "max_agent_calls": rarely(4)}),
    order=orders,
    mishaps=st.dictionaries(st.integers(0, 12), st.sampled_from(MISHAPS), max_size=8),
    interruptions=interruptions("kill", "pause", "kill and retry blocked", "pause", "cancel"),
    answers=st.lists(st.booleans(), max_size=4),
    retries_blocked=st.integers(0, 2),
)
