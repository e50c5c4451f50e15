"""Times lint and preview beside check-jsonschema, which only validates the same files against our schemas."""

import json
import shutil
import sys

import yaml

from teamwright.compiler.sources import PACKAGE

from . import conductor, inputs
from .project import ORCHESTRATE
from .table import Result, faster, growth, time, within
from .timing import PEERS, Figure, race

# On another machine, Conductor took 3.0 s for 1,000 stages and check-jsonschema 0.29 s for 5.
CONDUCTOR_IN_SCHEMA_CHECKS = 3.0 / 0.29
MISTAKE = {"id": "last", "role": "nobody"}


def lint_small(project):
    file = _blueprint(project, 5, MISTAKE)
    ours, peer, floor, *rival = race(
        _lint(project, before=lambda: _edit(project, file)),
        _schema_check(project, "blueprint", [file]),
        _importing(project, "click, yaml, jsonschema, jinja2, lark, networkx"),
        *_conductor(project, file),
        rounds=9,
    )
    goal = within(ours, 1.4, "check-jsonschema", peer.seconds)
    yield Result("lint, 5 stages, just edited", ours, goal, f"importing six libraries {time(floor.seconds)}")
    for figure in rival:
        yield Result("the same", ours, faster(ours, 4, "Conductor", figure))


def unchanged(project):
    file = _blueprint(project, 5)
    ids = [stage["id"] for stage in yaml.safe_load(file.read_text())["stages"]]
    project.commit()
    *ours, peer, floor = race(
        project.orchestrate("lint", lambda found: not _errors(found)),
        project.trial([ORCHESTRATE, "ship", "--task", "Work"], lambda page: all(id in page for id in ids)),
        _schema_check(project, "blueprint", [file]),
        _importing(project, "click"),
        rounds=9,
    )
    for job, figure in zip(("lint", "preview"), ours, strict=True):
        goal = faster(figure, 2, "check-jsonschema", peer)
        yield Result(f"{job}, nothing changed", figure, goal, f"importing click {time(floor.seconds)}")


def lint_stages(project):
    def edited(count):
        other = project.another(str(count))
        file = _blueprint(other, count, MISTAKE)
        return _lint(other, before=lambda: _edit(other, file)), *_conductor(other, file)

    large, *rival = edited(1000)
    yardstick = _schema_check(project, "blueprint", [_blueprint(project, 5)])
    small, ours, peer = race(edited(100)[0], large, *rival or [yardstick])
    if rival:
        goal = faster(ours, 3, "Conductor", peer)
    else:
        goal = faster(ours, 3, "Conductor, converted,", Figure(peer.seconds * CONDUCTOR_IN_SCHEMA_CHECKS))
    yield Result("lint, 1,000 stages, just edited", ours, goal)
    yield growth("the same, against 100 stages", small, ours)


def lint_roles(project):
    def first_time(count):
        other = project.another(str(count))
        names = inputs.names(other.rng, count)
        files = [other.spec(f"roles/{name}", inputs.role(other.rng)) for name in names]
        _blueprint(other, 1, MISTAKE)
        lint = _lint(other, before=lambda: shutil.rmtree(other.state, ignore_errors=True))
        return lint, _schema_check(other, "role", files)

    small, ours, peer = race(first_time(100)[0], *first_time(1000))
    yield Result("lint, 1,000 role files, first time", ours, faster(ours, 3, "check-jsonschema", peer))
    yield growth("the same, against 100 files", small, ours)


def _blueprint(project, count, *last):
    stages = [*inputs.mixed_stages(project.rng, count - len(last)), *last]
    return project.spec("blueprints/ship", {"stages": stages})


def _edit(project, file):
    file.write_text(f"# {inputs.prose(project.rng, 5)}\n{file.read_text()}")


def _lint(project, **options):
    """Lint must find the mistake in the last stage, and no other."""
    return project.orchestrate("lint", lambda found: _errors(found) == ["unknown-role"], status=1, **options)


def _errors(found):
    return [finding["rule"] for finding in found if finding["severity"] == "error"]


def _conductor(project, file):
    stages = yaml.safe_load(file.read_text())["stages"]
    return [conductor.validate(project, stages)] if conductor.PROGRAM else []


def _schema_check(project, kind, files):
    schema = PACKAGE / f"schemas/{kind}.json"
    options = ["--schemafile", schema, "--base-uri", schema.as_uri(), "--output-format", "json"]
    argv = [PEERS / "check-jsonschema", *options, *(file.relative_to(project.root) for file in files)]
    return project.trial(argv, lambda output: json.loads(output)["status"] == "ok")


def _importing(project, modules):
    return project.trial(
        [sys.executable, "-c", f"import {modules}; print('ok')"], lambda output: output == "ok\n"
    )


ROWS = (lint_small, unchanged, lint_stages, lint_roles)
