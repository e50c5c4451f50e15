"""`workspace`: setup, copied files and derived files."""

import json
import shutil

import pytest
from scratch_repository import pick

from teamwright.compiler.errors import UserError
from teamwright.compiler.plan import Workspace
from teamwright.runtime.checkouts.setup import default_copies, default_setup

INSTALL = "! grep broken package.json || exit 1; mkdir deps; cp package.json deps/; echo installed"


@pytest.fixture
def node(user):
    user.commit({"package.json": "one\n"})


def setups(run):
    return sum(log.read_text().count("installed") for log in (run.folder / "logs").iterdir())


@pytest.mark.parametrize(
    "paths, words",
    [
        ("pyproject.toml uv.lock", ["uv sync"]),
        ("pyproject.toml poetry.lock", ["poetry install"]),
        ("package.json package-lock.json", ["npm ci"]),
        ("package.json pnpm-lock.yaml package-lock.json", ["pnpm install"]),
        ("package.json yarn.lock", ["yarn install --frozen-lockfile"]),
        ("package.json yarn.lock .yarnrc.yml", ["yarn install --immutable"]),
        ("pyproject.toml uv.lock package.json package-lock.json", ["uv sync", "npm ci"]),
    ],
)
def test_each_lock_file_has_its_install_command(paths, words):
    commands = default_setup(paths.split()).split(" && ")
    assert all(word in command for word, command in zip(words, commands, strict=True))


def test_there_is_no_setup_without_a_lock_file_at_the_root(start):
    assert default_setup(["package.json", "fixtures/package-lock.json", "uv.lock"]) is None
    run = start()
    run.prepare()
    assert not (run.folder / "checkouts").exists()


def test_setup_runs_once_and_again_only_when_a_manifest_changes(start, node):
    run = start(setup=INSTALL)
    run.prepare()
    assert run.land("cat deps/package.json > a; echo edit > deps/package.json").files == ("a",)
    assert run.sees("cat deps/package.json") == "one" and setups(run) == 1
    run.land("echo two > package.json")
    assert run.sees("ls deps; cat deps/package.json") == "package.json\ntwo" and setups(run) == 2


@pytest.mark.parametrize("damage", ["rm -r deps", "git clean -qfdx", "echo other | tee package.json deps/*"])
def test_setup_runs_again_after_a_job_may_have_spoilt_it(start, node, damage):
    run = start(setup=INSTALL)
    run.sees(damage)
    assert run.sees("cat deps/package.json") == "one"


def test_setup_runs_again_when_its_script_changes_and_its_edits_are_undone(user, start):
    user.commit({"bin/ready.sh": "echo 1 > made; echo edit >> README.md"})
    run = start(setup=("sh", "./bin/ready.sh"))
    assert run.land("echo 'echo 2 > made' > bin/ready.sh").files == ("bin/ready.sh",)
    assert run.sees("cat made") == "2"


def test_a_setup_that_fails_at_the_base_is_refused_with_its_output(start):
    with pytest.raises(UserError, match=r"(?s)no such package.*workspace\.setup"):
        start(setup="echo no such $0 | sed 's/such .*/such package/'; exit 1").prepare()


def test_a_change_that_breaks_setup_fails_the_check_and_can_be_mended(start, node):
    run = start(setup=INSTALL)
    base, broken = run.tip, run.land("echo broken > package.json")
    checked = run.check("true")
    assert checked.passed is False and checked.unexplained and "setup" in checked.output
    assert run.agent("true").failure.category == "executor"
    run.tip = base
    assert run.sees("cat package.json deps/package.json", carried=pick(broken)) == "broken\none"
    assert run.check("test -e deps").passed


def test_copied_files_are_there_fresh_and_never_committed(user, start):
    user.commit({".gitignore": "conf/\n"})
    user.write({".env": "A=1\n", "conf/a/b.cfg": "b\n", "conf/other": "x", "plain.cfg": "c\n"})
    run = start(copy=(".env", "**/*.cfg", "missing"))
    assert run.agent("echo mine | tee .env plain.cfg", files=[".env"]).change is None
    assert run.sees("cat .env conf/a/b.cfg plain.cfg; ls conf") == "A=1\nb\nc\na"
    assert run.check("test -e .env").passed and user.read(".env") == "A=1\n"


@pytest.mark.parametrize("aim", ["../packages/lib", "$PWD/packages/lib"])
def test_a_linked_workspace_package_is_the_checkouts_own(user, start, aim):
    user.commit({"packages/lib/index.js": "old\n", ".gitignore": "node_modules\n"})
    user.sh(f'mkdir node_modules; ln -s "{aim}" node_modules/lib')
    run = start(copy=("node_modules",))
    run.land("echo new > packages/lib/index.js")
    assert run.check("grep new node_modules/lib/index.js").passed


def test_a_copied_link_to_a_folder_elsewhere_is_not_written_through(user, start):
    user.commit({"packages/lib/index.js": "old\n"})
    user.sh('mkdir ../shared; ln -s ../shared node_modules; ln -s "$PWD/packages/lib" ../shared/lib')
    run = start(copy=("node_modules",))
    run.land("echo new > packages/lib/index.js; touch node_modules/cache")
    assert run.check("grep new node_modules/lib/index.js").passed and user.sh("ls ../shared") == "lib\n"


@pytest.fixture
def linked(user):
    user.commit({"package.json": "{}", "lib/index.js": "old\n", ".gitignore": "node_modules\n"})
    user.sh("mkdir -p node_modules/@my; ln -s ../../lib node_modules/@my/lib")


def test_without_a_lock_file_checkouts_get_the_users_packages(start, linked):
    run = start()
    assert run.land("echo new > node_modules/@my/lib/index.js").files == ("lib/index.js",)
    assert run.check("grep new node_modules/@my/lib/index.js").passed


def test_a_setup_that_links_the_users_own_packages_is_refused(user, start, linked):
    with pytest.raises(UserError, match=r"(?s)node_modules/@my/lib.*workspace\.setup"):
        start(setup=f"ln -s '{user.root}/node_modules' node_modules").prepare()


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_an_npm_workspace_is_installed_by_default_and_links_into_the_checkout(user, start):
    user.write({"package.json": json.dumps({"workspaces": ["lib"]}), "lib/index.js": "module.exports = 1"})
    user.write({"lib/package.json": json.dumps({"name": "lib", "version": "1.0.0"})})
    user.write({".npmrc": "offline=true\nupdate-notifier=false\n", ".gitignore": "node_modules\n"})
    user.sh("npm install --no-audit --no-fund")
    user.commit()
    run = start()
    run.land("echo 'module.exports = 2' > lib/index.js")
    assert run.check("node -p 'require(\"lib\")' | grep 2").passed


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_what_the_default_setup_builds_is_built_again_for_each_tree_under_test(user, start):
    user.write({"package.json": json.dumps({"scripts": {"prepare": "cp source built"}}), "source": "old"})
    user.write({".npmrc": "offline=true\nupdate-notifier=false\n", ".gitignore": "built\n"})
    user.sh("npm install --no-audit --no-fund")
    run = start()
    assert run.check("grep old built").passed
    run.land("echo new > source")
    assert run.check("grep new built").passed


@pytest.mark.parametrize("setup", [None, "mkdir node_modules; echo sound > node_modules/a"])
def test_a_check_cannot_leave_altered_packages_to_the_next(user, start, node, setup):
    user.write({"node_modules/a": "sound\n"})
    run = start(setup=setup)
    assert run.check("echo altered > node_modules/a").passed
    assert run.check("grep sound node_modules/a").passed


def test_derived_files_are_dropped_from_jobs_and_made_again_for_each_commit(user, start):
    user.commit({"deps/base": "", "deps.lock": "base\n"})
    run = start(derived={"deps.lock": "ls deps > deps.lock; touch stray"})
    assert run.land(*(f"touch deps/{name}; echo junk > deps.lock" for name in "ab")).files == ("deps/b",)
    locks = [run.store.git.line("show", f"{commit}:deps.lock").split() for commit in run.landed]
    assert locks == [["a", "base"], ["a", "b", "base"]]
    run.publish()
    assert user.on_branch() == {"deps/a", "deps/b", "deps.lock"}


def test_a_derived_file_that_cannot_be_made_is_the_merges_problem(start):
    run = start(derived={"deps.lock": "cat a; exit 1"})
    merged = run.merge(run.agent("echo unsolvable > a").change)
    assert not merged.commits and "deps.lock" in merged.problem and "unsolvable" in merged.problem


def test_a_package_outside_the_roots_lock_file_gets_the_users_modules():
    paths = {"package.json", "package-lock.json", "member/package.json", "web/package.json", "web/yarn.lock"}
    assert default_copies(Workspace(), paths) == ["web/node_modules"]
