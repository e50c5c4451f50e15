"""What the checks come to, under a profile."""

from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ...compiler import api
from ...compiler.diagnostics import as_text
from ...compiler.plan import Command, Gate, RunGate
from ..engine import checks, suites
from ..engine.rule_context import RuleContext
from ..engine.scope import RunScope
from ..git.repository import Repository
from ..model.state import Run
from ..storage.run_folders import strip_checkout_paths
from .measuring import Announce, measure
from .policy import MODES, PROFILES, SPECS, Profile
from .selection import Selected, obstacle, select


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
    """On a failure: how it ended, and the end of what it printed."""


class Verdict(Struct, frozen=True, kw_only=True):
    mode: str
    profile: str
    status: Literal["passed", "failed", "unchecked"]
    """`unchecked`: nothing failed, but no command passed either."""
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
    gates = tuple(it.gate for it in selected if not obstacle(it.gate))
    run = measure(repository, replace(plan, gates=gates), announce)
    standings = [_standing(run, it, rules) for it in selected]
    proven = any(it.passed and it.commands for it in standings)
    standings += [_lint(repository.root, specs, rules)] if SPECS in parts else []
    failed = tuple(dict.fromkeys(it.category for it in standings if it.passed is False))
    return Verdict(
        mode=mode,
        profile=profile,
        status="failed" if failed else "passed" if proven else "unchecked",
        tree=run.tip.tree,
        failed_categories=failed,
        gates=tuple(standings),
        withheld=run.base.survey.withheld,
    )


def _standing(run: Run, selected: Selected, profile: Profile) -> GateStatus:
    standing = _measured(run, selected.gate)
    if standing.passed is None and selected.required and not obstacle(selected.gate):
        return replace(standing, passed=False, note=f"{standing.note} This profile requires the gate to run.")
    if standing.passed and standing.flaky and not profile.forgives:
        return replace(standing, passed=False, note="It passed only on a rerun, which this profile refuses.")
    return standing


def _measured(run: Run, gate: Gate) -> GateStatus:
    category = (isinstance(gate, RunGate) and gate.category) or "gate"
    planned = next((it for it in run.plan.gates if it.name == gate.name), None)
    result = next((it for it in run.final_gates if it.name == gate.name), None)
    if result is None:
        why = obstacle(gate) or ("Its `when` is false." if planned else "No command was found.")
        return GateStatus(name=gate.name, category=category, passed=None, note=why)
    standing = GateStatus(
        name=gate.name,
        category=category,
        passed=result.passed,
        note=result.detail,
        commands=result.commands,
        known_failures=result.known_failures,
        flaky=result.flaky,
    )
    ran_red = result.passed is False and result.tree
    return _with_evidence(standing, run, planned) if ran_red and isinstance(planned, RunGate) else standing


def _with_evidence(standing: GateStatus, run: Run, gate: RunGate) -> GateStatus:
    """In parts, where the engine's own account is one text, written for an agent."""
    outcome = checks.checked(RuleContext(run), gate, checks.bind(gate, RunScope(run)), run.tip)
    failing = tuple(test for test in suites.failing(outcome) if test not in standing.known_failures)
    note = "" if outcome.output else "The command left no report with a test that ran."
    return replace(standing, note=note, failing_tests=failing, output=strip_checkout_paths(outcome.output))


def _lint(root: Path, specs: Path | None, profile: Profile) -> GateStatus:
    found = api.lint(root, specs)
    passed = not any(it.severity == "error" or not profile.forgives for it in found)
    note = "There are warnings: see `orchestrate lint`." if passed and found else ""
    return GateStatus(
        name=SPECS, category=SPECS, passed=passed, note=note, output="" if passed else as_text(found)
    )
