import os
import sys

import pytest
from sites import write

from teamwright.compiler.plan import Workspace
from teamwright.runtime import sandbox

pytestmark = pytest.mark.usefixtures("mechanism")


def test_a_command_writes_its_checkout_its_temporary_folder_and_caches(place):
    work = 'mkdir a b "$XDG_CACHE_HOME/any"; echo x > a/f; ln a/f b/f; echo y > "$TMPDIR/t"; mv "$TMPDIR/t" .'
    assert place.run(f"set -e; {work}; cat t b/f; yes | head -1 > /dev/null").handoff["lines"] == ["y", "x"]


@pytest.mark.parametrize("where", ["user", "home", "state", "root"])
def test_a_write_elsewhere_is_denied_and_names_the_remedy(place, where):
    target = getattr(place, where) / "new"
    assert "workspace.writable" in place.run(("touch", str(target))).failure.detail
    assert not target.exists()


@pytest.mark.parametrize("change", ["echo x >", "rm", ": >"])
def test_the_users_files_stay_as_they_are(place, change):
    write(place.user, {"README.md": "mine"})
    assert place.run(f"{change} {place.user}/README.md").failure
    assert place.run(f"cat {place.user}/README.md").handoff["stdout"] == "mine"


@pytest.mark.parametrize(
    "path",
    ["home/.ssh/id", "home/.netrc", "state/journal", "user/.env", "user/api/.env.local", "home/.npmrc"],
)
def test_credentials_and_the_journal_cannot_be_read(place, path):
    write(place.root, {path: "_authToken=made-up"})
    worked = place.run(("cat", str(place.root / path)))
    assert worked.failure and "made-up" not in worked.failure.detail


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_the_runtimes_own_environment_cannot_be_read(place):
    assert place.run(f"cat /proc/{os.getpid()}/environ").failure


def test_settings_without_a_login_can_be_read(place):
    write(place.home, {".npmrc": "fund=false", ".ssh/id": "made-up"})
    assert place.run("cat ~/.npmrc").handoff["stdout"] == "fund=false"


def test_object_stores_are_read_only(place):
    write(place.state, {"objects/pack": "blob"})
    place.readable = (place.state / "objects",)
    assert place.run("cat ../objects/pack").handoff["stdout"] == "blob"
    assert place.run("touch ../objects/new").failure


def test_a_bare_mktemp_and_a_here_document_work(place):
    script = 'folder=$(mktemp -d) && cat > "$folder/a" <<END\nfine\nEND\ncat "$folder/a" && rm -r "$folder"'
    assert place.run(script).handoff["stdout"].strip() == "fine"


def test_writable_opens_a_path(place):
    place.workspace = Workspace(writable=("~/out",))
    assert place.run("touch ~/out/made").handoff and (place.home / "out/made").exists()


def test_the_sandbox_can_be_turned_off(place):
    place.workspace = Workspace(sandbox=False)
    assert place.run("touch ~/made").handoff and (place.home / "made").exists()


def test_a_new_folder_among_the_users_caches_does_not_outlive_the_job(place):
    write(place.home, {".cache/other/file": ""})
    worked = place.run("cat ~/.cache/other/file && mkdir ~/.cache/new")
    assert bool(worked.handoff) == (sandbox.available() == "bubblewrap")
    assert not (place.home / ".cache/new").exists()


def test_a_repository_inside_a_cache_is_still_read_only(place):
    place.user = place.home / ".cache/project"
    place.user.mkdir(parents=True)
    assert place.run("touch ~/.cache/project/new").failure


def test_a_missing_program_is_named(place):
    assert "no-such-program" in place.run(("no-such-program",)).failure.detail
