"""A checkout that is used again holds what a fresh clone and setup would give."""

import asyncio
import random
import sys

import pytest

from teamwright.runtime.checkouts import setup_inputs
from teamwright.runtime.model.jobs import Check, CheckCommand, CheckJob
from teamwright.runtime.runner.job_runner import JobRunner

PACKAGES = (
    "mkdir -p node_modules/a node_modules/.cache; echo a | tee node_modules/a/a.js node_modules/.cache/a"
)
BUILD = "mkdir -p dist data; cp src/* dist/"
LISTING = """
import os, stat
for folder, folders, files in os.walk("."):
    folders[:] = sorted(set(folders) - {".git"})
    print(folder, oct(os.lstat(folder).st_mode))
    for path in sorted(f"{folder}/{name}" for name in files):
        mode = os.lstat(path).st_mode
        print(path, oct(mode), stat.S_ISREG(mode) and open(path, "rb").read().hex())
raise SystemExit(1)
"""


@pytest.fixture
def project(user):
    user.commit({"src/a": "a\n", "src/b": "b\n", "docs/a": "docs\n", "package.json": "{}\n"})
    user.commit({".gitignore": "dist/\nlocal/\n"})
    user.write({"local/deep/one": "1\n", "local/deep/two": "2\n"})


def counted(setup):
    return f"{setup}; echo setup-ran"


def setups(run):
    return sum(log.read_text().count("setup-ran") for log in (run.folder / "logs").iterdir())


def listing(run, job_runner):
    check = Check(commands=(CheckCommand(command=(sys.executable, "-ISc", LISTING)),), timeout=60)
    checked = asyncio.run(job_runner.perform(CheckJob(id=next(run.ids), check=check, commit=run.tip.id)))
    assert "./README.md" in checked.output, checked.output
    return checked.output


def mischief(dice):
    paths = (
        ".", "src", "src/a", "docs", "docs/a", "dist", "dist/a", "data", "local", "local/deep",
        "local/deep/one", "node_modules", "node_modules/a", "node_modules/a/a.js", "node_modules/.cache",
        "node_modules/.cache/a",
    )  # fmt: skip
    verbs = (
        "echo x > P", "mkdir -p P/.new/er", "echo x > P/new", "rm -rf P", "chmod 700 P", "chmod 0 P",
        "chmod o+w,g+s P",
        "rm -rf P && ln -s README.md P", "rm -rf P && mkfifo P.tmp", "mv P P.moved",
        "cp -p P ref && echo z > P && touch -r ref P",
    )  # fmt: skip
    return dice.choice(verbs).replace("P", dice.choice(paths))


@pytest.mark.parametrize("seed", range(4))
def test_a_reused_checkout_equals_a_fresh_one(start, project, tmp_path, seed):
    dice = random.Random(seed)
    setup = dice.choice([PACKAGES, f"{PACKAGES}; {BUILD}", f"{BUILD}; echo s > local/deep/by-setup"])
    run = start(setup=setup, copy=("local/deep",))
    changes = [
        "rm src/b", "echo new > src/a", "echo c > src/c", "echo new > docs/a", "echo 1 > data/seed",
        "echo 'docs/* text eol=crlf' > .gitattributes", "chmod +x docs/a",
    ]  # fmt: skip
    for step, change in enumerate(dice.sample(changes, 3)):
        run.check("; ".join(mischief(dice) for _ in range(4)))
        if dice.random() < 0.7:
            run.land(f"mkdir -p data; {change}")
        fresh = JobRunner(tmp_path / f"fresh{step}", run.store, run.repository, run.workspace, home=run.home)
        assert listing(run, run.job_runner) == listing(run, fresh)
        fresh.close()


@pytest.mark.parametrize("job", ["check", "agent"])
def test_caches_go_and_cost_no_install(start, project, job):
    run = start(
        setup=counted(f"{PACKAGES}; mkdir -p .venv/lib/__pycache__; touch .venv/lib/__pycache__/a.pyc")
    )
    getattr(run, job)(
        "touch node_modules/.cache/new node_modules/a/new .venv/lib/__pycache__/b.pyc; "
        "echo x | tee node_modules/.cache/a .venv/lib/__pycache__/a.pyc"
    )
    script = "test $(find node_modules .venv -type f | wc -l) = 2 && grep -x a node_modules/.cache/a"
    assert run.check(script).passed if job == "check" else run.sees(script)
    assert setups(run) == 1


@pytest.mark.parametrize("out", ["dist", ".next", "node_modules/.generated", ".venv/lib/site-packages/mine"])
def test_setup_runs_again_when_the_sources_that_it_used_change(start, project, out):
    run = start(setup=f"mkdir -p {out}; cp src/* {out}/")
    assert run.check(f"test -e {out}/b").passed
    for change, outcome in [("rm src/b", "! test -e {}/b"), ("echo c > src/c", "test -e {}/c")]:
        run.land(change)
        assert run.check(outcome.format(out)).passed
    run.land("echo new > src/a")
    assert run.check(f"grep new {out}/a").passed


@pytest.mark.parametrize(
    "setup, out",
    [("cp *.py node_modules/", "node_modules"), ("git archive HEAD | tar -xC .build", ".build")],
)
def test_a_new_file_at_the_root_reaches_what_setup_copies(user, start, setup, out):
    user.commit({"old.py": ""})
    run = start(setup=f"mkdir {out}; {setup}")
    run.check("true")
    run.land("touch new.py")
    assert run.check(f"test -e {out}/new.py").passed


@pytest.mark.parametrize("out", ["dist/renamed", "node_modules/mine/a"])
def test_a_source_that_setup_links_without_reading_it_counts_too(start, project, out):
    run = start(setup=f"mkdir -p $(dirname {out}); cd src; ln a ../{out}")
    run.check("true")
    run.land("echo new > src/a")
    assert run.check(f"grep new {out}").passed


def test_a_change_to_what_setup_did_not_read_costs_no_install(start, project, tmp_path):
    if setup_inputs.accessed(tmp_path / "probe", ()) is None:
        pytest.skip("the file system keeps no access times")
    run = start(setup=counted(f"{PACKAGES}; {BUILD}"))
    run.check("echo rebuilt > dist/a")
    run.land("echo new | tee docs/a docs/b")
    assert run.check("grep -x a dist/a").passed
    assert setups(run) == 2  # One for the agents, and one for the gates.


def test_without_access_times_a_setup_of_ones_own_runs_for_each_tree(start, project, monkeypatch):
    monkeypatch.setattr(setup_inputs, "accessed", lambda *_: None)
    run = start(setup="mkdir -p node_modules; cp src/a node_modules/")
    run.check("true")
    run.land("echo new > src/a")
    assert run.check("grep new node_modules/a").passed


def test_a_mode_that_setup_gives_stays_and_one_that_a_gate_gives_does_not(start, project):
    run = start(setup="chmod 600 src/a")
    assert run.check("find src/a -perm 600 | grep . && chmod 640 src/a && chmod 600 src/b").passed
    assert run.check("test $(find src -perm 600) = src/a").passed


def test_a_new_file_among_those_of_setup_or_copy_is_part_of_the_change(user, start, project):
    user.write({"conf/mine": "mine\n"})
    run = start(setup="mkdir -p data; touch data/made; git init -q data/clone", copy=("conf",))
    script = "echo x | tee data/made data/new conf/mine conf/new; git init -q data/lib; touch data/lib/a"
    assert run.land(script).files == ("conf/new", "data/lib/a", "data/new")
    assert run.sees("cat data/made data/new conf/mine conf/new") == "x\nmine\nx"
