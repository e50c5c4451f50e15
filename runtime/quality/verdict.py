"""Checks the gates of a mode, and judges their results under a profile."""

from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ...compiler import api
from ...compiler.diagnostics import as_text
from ...compiler.plan import Command, Gate, RunGate
from ..engine.api import final_outcome
from ..git.repository import Repository
from ..model.state import Run
from ..storage.run_folders import strip_checkout_paths
from .measuring import Announce, measure
from .policy import MODES, PROFILES, SPECS, Profile
from .selection import Selected, select, why_it_needs_a_run

Status = Literal["passed", "failed", "unchecked"]


class GateStatus(Struct, frozen=True, kw_only=True):
    name: str
    category: str
    passed: bool | None
    """None for a gate that did not run."""
    note: str = ""
    commands: tuple[Command, ...] = ()
    failing_tests: tuple[str, ...] = ()
    known_failures: tuple[str, ...] = ()
    flaky: bool = False
    output: str = ""
    """For a failed gate, how its command ended and the last lines that it printed."""


class Verdict(Struct, frozen=True, kw_only=True):
    mode: str
    profile: str
    status: Status
    """`unchecked` means that nothing failed, but no command passed either."""
    tree: str
    failed_categories: tuple[str, ...]
    gates: tuple[GateStatus, ...]
    withheld: tuple[str, ...]
    """Untracked files that look like secrets, which the gates did not see."""


def check_quality(
    repository: Repository,
    mode: str,
    profile: str,
    *,
    team: str | None,
    specs: Path | None,
    announce: Announce,
) -> Verdict:
    rules = PROFILES[profile]
    parts = [part for part in MODES[mode] if part not in rules.leaves_out]
    plan, selected = select(api.open_catalog(repository.root, specs), team, parts, rules)
    gates = tuple(choice.gate for choice in selected if not why_it_needs_a_run(choice.gate))
    run = measure(repository, replace(plan, gates=gates), announce)
    statuses = [_status_under_profile(run, choice, rules) for choice in selected]
    if SPECS in parts:
        statuses.append(_lint_status(repository.root, specs, rules))
    failed_categories = [gate.category for gate in statuses if gate.passed is False]
    return Verdict(
        mode=mode,
        profile=profile,
        status=_overall_status(statuses),
        tree=run.tip.tree,
        failed_categories=tuple(dict.fromkeys(failed_categories)),
        gates=tuple(statuses),
        withheld=run.base.repo_info.withheld,
    )


def _overall_status(gates: list[GateStatus]) -> Status:
    if any(gate.passed is False for gate in gates):
        return "failed"
    if any(gate.passed and gate.commands for gate in gates):
        return "passed"
    return "unchecked"


def _status_under_profile(run: Run, selected: Selected, profile: Profile) -> GateStatus:
    status = _measured_status(run, selected.gate)
    if status.passed is None and selected.required and not why_it_needs_a_run(selected.gate):
        return replace(status, passed=False, note=f"{status.note} This profile requires the gate to run.")
    if status.passed and status.flaky and not profile.forgives:
        return replace(status, passed=False, note="It passed only on a rerun, which this profile refuses.")
    return status


def _measured_status(run: Run, gate: Gate) -> GateStatus:
    category = gate.category if isinstance(gate, RunGate) and gate.category else "gate"
    planned = next((other for other in run.plan.gates if other.name == gate.name), None)
    result = next((other for other in run.final_gates if other.name == gate.name), None)
    if result is None:
        note = why_it_needs_a_run(gate)
        if not note:
            note = "Its `when` is false." if planned else "No command was found."
        return GateStatus(name=gate.name, category=category, passed=None, note=note)
    status = GateStatus(
        name=gate.name,
        category=category,
        passed=result.passed,
        note=result.detail,
        commands=result.commands,
        known_failures=result.known_failures,
        flaky=result.flaky,
    )
    if result.passed is False and result.tree and isinstance(planned, RunGate):
        return _with_evidence(status, run, planned)
    return status


def _with_evidence(status: GateStatus, run: Run, gate: RunGate) -> GateStatus:
    """Replaces the engine's note, which is one text for an agent, with the failing tests and the output."""
    outcome = final_outcome(run, gate)
    failing = tuple(test for test in outcome.failing_tests if test not in status.known_failures)
    note = "" if outcome.output else "The command left no report with a test that ran."
    return replace(status, note=note, failing_tests=failing, output=strip_checkout_paths(outcome.output))


def _lint_status(root: Path, specs: Path | None, profile: Profile) -> GateStatus:
    diagnostics = api.lint(root, specs)
    has_errors = any(diagnostic.severity == "error" for diagnostic in diagnostics)
    if has_errors or (diagnostics and not profile.forgives):
        return GateStatus(name=SPECS, category=SPECS, passed=False, output=as_text(diagnostics))
    note = "There are warnings: see `orchestrate lint`." if diagnostics else ""
    return GateStatus(name=SPECS, category=SPECS, passed=True, note=note)
