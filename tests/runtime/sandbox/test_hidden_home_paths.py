"""What a confined command finds in the home folder, and what it does not."""

import json
import subprocess
import sys

import pytest
from sites import write

from teamwright.compiler.plan import Workspace
from teamwright.runtime import sandbox

pytestmark = pytest.mark.usefixtures("mechanism")


def readable(place, *paths):
    """Those of the files, by their paths in the home, that a command can read."""
    script = f'cd; for path in {" ".join(paths)}; do cat "$path" > /dev/null 2>&1 && echo "$path"; done; true'
    return place.run(script).handoff["lines"]


def expect(place, opened, hidden):
    write(place.home, {path: "" for path in (*opened, *hidden) if not (place.home / path).exists()})
    place.setenv()
    assert readable(place, *opened, *hidden) == list(opened)


def program(path, script):
    write(path.parent, {path.name: f"#!/bin/sh\n{script}\n"})
    path.chmod(0o755)


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def on_path(place, *folders):
    place.setenv(PATH=":".join([*(str(place.home / folder) for folder in folders), place.path]))


def test_the_home_is_hidden(place):
    expect(place, [".cache/tool/file"], [".bashrc", ".zsh_history", "code/other/.env", ".config/tool/key"])
    assert sandbox.hides_home(place.context) and sandbox.is_hidden(place.home / ".bashrc", place.context)
    assert "workspace.readable" in place.run("cat ~/.bashrc").failure.detail


def test_readable_opens_a_path_for_reading_only(place):
    place.workspace = Workspace(readable=("~/data",))
    expect(place, ["data/set"], ["notes"])
    assert place.run("touch ~/data/new").failure


def test_the_whole_home_can_be_opened_but_for_credentials(place):
    place.workspace = Workspace(readable=("~",))
    write(place.home, {".npmrc": "_authToken=made-up"})
    expect(place, [".bashrc", "code/other/file"], [".ssh/id", ".cargo/credentials.toml", ".npmrc"])
    assert not sandbox.hides_home(place.context)


def test_the_repository_and_the_checkout_may_lie_in_the_home(place):
    place.user, place.state = place.home / "code/app", place.home / "state"
    place.folder = place.state / "checkout"
    opened = ["code/app/file", "state/checkout/file"]
    expect(place, opened, ["code/app/.env", "code/other/file", "state/journal"])
    assert place.run("touch new").handoff


def test_a_repository_that_is_the_home_does_not_open_it(place):
    place.user = place.home
    expect(place, [], [".bashrc"])


def test_an_env_file_is_hidden_at_any_depth(place):
    place.user = place.home / "app"
    write(place.user, {"a/b/c/d/e/code": "", "a/b/c/d/e/.env": "", ".gitignore": ".env"})
    subprocess.run("git init -q && git add .", shell=True, cwd=place.user, check=True)
    expect(place, ["app/a/b/c/d/e/code"], ["app/a/b/c/d/e/.env"])


@pytest.mark.parametrize(
    ("entry", "opened", "hidden"),
    [
        ("tool/bin", ["tool/bin/x", "tool/data/x"], ["tool/.env", "other/x"]),
        ("bin", ["bin/x"], [".bashrc", "code/x"]),
        (".local/bin", [".local/bin/x", ".local/lib/x"], [".local/share/x/history", ".local/state/x"]),
        ("code/bin", ["code/bin/x"], ["code/other/.git/HEAD", "code/other/x"]),
        ("dotfiles/bin", ["dotfiles/bin/x"], ["dotfiles/.git/HEAD", "dotfiles/zshrc"]),
        ("go/bin", ["go/bin/x", "go/pkg/mod/x"], ["go/src/other/x"]),
        (".cargo/bin", [".cargo/bin/x", ".rustup/settings.toml"], [".cargo/credentials.toml"]),
        ("pyenv/shims", ["pyenv/shims/x", "pyenv/.git/HEAD", "pyenv/versions/3/bin/x"], []),
        ("web/node_modules/.bin", ["web/node_modules/.bin/x", "web/node_modules/a/x"], ["web/x"]),
        ("", [], [".bashrc"]),
    ],
)
def test_a_path_entry_opens_its_install_and_no_more(place, entry, opened, hidden):
    on_path(place, entry)
    expect(place, opened, hidden)


def test_links_and_wrappers_lead_to_their_installs(place):
    tools = place.home / ".local/share/tools"
    for name in ("linked", "wrapped"):
        program(tools / name / "bin/main", f"cat {tools}/{name}/data")
        write(tools / name, {"data": f"{name}\n"})
    link(tools / "current", "linked")
    link(place.home / ".local/bin/first", "../share/tools/current/bin/main")
    wrapper = '# See also ~/secrets\nexec "$HOME/.local/share/tools/wrapped/bin/main"'
    program(place.home / ".local/bin/second", wrapper)
    on_path(place, ".local/bin")
    expect(place, [], ["secrets", ".local/share/tools/other/data"])
    assert place.run("first && second").handoff["lines"] == ["linked", "wrapped"]


def test_a_path_entry_may_be_reached_through_links(place):
    program(place.home / "candidates/java/21/bin/hello", "echo hello")
    link(place.home / "candidates/java/current", place.home / "candidates/java/21")
    link(place.home / "short", "candidates/java")
    on_path(place, "short/current/bin")
    assert place.run("hello").handoff["lines"] == ["hello"]


def test_an_environment_opens_its_base_and_its_editable_installs(place):
    packages = ".venv/lib/python3.12/site-packages"
    files = {
        ".venv/pyvenv.cfg": f"home = {place.home}/pythons/3.12/bin",
        f"{packages}/a.pth": f"{place.home}/code/a/src",
        f"{packages}/__editable___b_finder.py": f"MAPPING = {{'b': '{place.home}/code/b/b'}}",
    }
    write(place.user, files)
    expect(place, ["pythons/3.12/bin/x", "pythons/3.12/lib/x", "code/a/src/x", "code/b/b/x"], ["code/c/x"])


def test_a_program_that_a_spec_names_by_its_path_runs(place):
    program(place.home / "tool/bin/check", 'cat "$FIXTURES/one"')
    write(place.home, {"fixtures/one": "found"})
    worked = place.run((str(place.home / "tool/bin/check"),), env={"FIXTURES": f"{place.home}/fixtures"})
    assert worked.handoff["stdout"] == "found"


def test_teamwrights_own_python_runs(place):
    place.setenv(HOME=sys.base_prefix + "/..", PATH="/usr/bin:/bin")
    assert place.run((sys.executable, "-c", "import json")).handoff


def test_a_tools_variable_opens_what_it_names(place):
    home = place.home
    place.setenv(TOOL_HOME=home / "tool", SSL_CERT_FILE=home / "certs/ca.pem", CFLAGS=f"-O2 -I{home}/include")
    place.setenv(PYTHONPATH=f"/none:{home}/code/lib")
    opened = ["tool/x", "certs/ca.pem", "include/x.h", "code/lib/x", "code/lib/.git/HEAD"]
    expect(place, opened, ["certs/ca.key", "code/lib/.env"])


def test_other_variables_open_nothing(place):
    names = {"OLDPWD": "a", "HISTFILE": "history", "BASH_ENV": "start", "SIGNING_KEY_FILE": "key"}
    names |= {"XDG_CONFIG_HOME": "config", "ANY": "project", "CODE": "code", "TOP": "", "CERT": ".ssh/id"}
    place.setenv(**{name: place.home / path for name, path in names.items()})
    hidden = [
        "a/x",
        "history",
        "start",
        "key",
        "config/x",
        "project/.git/HEAD",
        "code/b/.git/HEAD",
        ".ssh/id",
    ]
    expect(place, [], hidden)


@pytest.mark.parametrize(
    ("manifest", "text"),
    [
        ("package.json", json.dumps({"dependencies": {"a": "file:../lib"}, "scripts": {"a": "ls ../other"}})),
        ("package.json", json.dumps({"dependencies": {"a": "link:../lib"}})),
        ("pyproject.toml", '[tool.uv.sources]\na = {path = "../lib", editable = true}'),
        ("requirements-dev.txt", "pytest\n-e ../lib[all]"),
        ("Cargo.toml", '[dependencies]\na = {path = "../lib"}'),
        ("go.mod", "replace example.com/a => ../lib"),
        ("go.work", "use (\n\t.\n\t../lib\n)"),
        ("Gemfile", "gem 'a', path: '../lib'"),
    ],
)
def test_a_declared_dependency_is_open(place, manifest, text):
    place.user = place.home / "code/app"
    write(place.user, {manifest: text})
    write(place.home, {"code/lib/Cargo.toml": 'b = {path = "../deeper"}'})
    expect(place, ["code/lib/x", "code/deeper/x"], ["code/lib/.env", "code/other/x"])


def test_a_manifest_that_an_agent_wrote_opens_nothing(place):
    write(place.folder, {"Cargo.toml": f'a = {{path = "{place.home}/other"}}'})
    expect(place, [], ["other/x"])


def test_settings_are_open_with_the_files_that_they_name(place):
    git = "[user]\nname = Tester\n[core]\nexcludesFile = ~/.ignored\n[safe]\ndirectory = ~/other\n"
    write(place.home, {"dotfiles/git": git, ".npmrc": "cafile=~/ca.pem\n//a/:_authToken=${NPM_TOKEN}"})
    link(place.home / ".gitconfig", "dotfiles/git")
    opened = [".gitconfig", ".ignored", ".npmrc", "ca.pem", ".config/pip/pip.conf", ".m2/settings.xml"]
    expect(place, opened, ["dotfiles/zshrc", "other/x"])
    assert place.run("git config user.name").handoff["lines"] == ["Tester"]


def test_settings_with_a_login_are_given_without_it(place):
    files = {
        ".gitconfig": "[user]\nname = Tester\n[include]\npath = ~/.gitlocal\n",
        ".gitlocal": "[github]\ntoken = made-up\n[user]\nemail = t@example.com\n",
        ".npmrc": "registry=https://example.com/\n//example.com/:_authToken=made-up\n",
        ".config/pip/pip.conf": "[global]\nindex-url = https://me:made-up@example.com/simple\n",
        ".cargo/config.toml": '[registry]\ntoken = "made-up"\n[net]\nretry = 7\n',
        ".m2/settings.xml": "<password>made-up</password>",
    }
    write(place.home, files)
    write(place.user, {"Cargo.toml": ""})
    assert readable(place, *files) == [".gitconfig"]
    script = (
        'git config --global -l && cat "$NPM_CONFIG_USERCONFIG" "$PIP_CONFIG_FILE" "$CARGO_HOME/config.toml"'
    )
    shown = place.run(script).handoff["stdout"]
    kept = ("user.name=Tester", "t@example.com", "registry=https", "https://example.com/simple", "retry = 7")
    assert all(text in shown for text in kept) and "made-up" not in shown


def test_git_works_with_conditional_includes_and_a_template_folder(place):
    subprocess.run(["git", "init", "-q"], cwd=place.user, check=True)
    settings = f'[includeIf "gitdir:{place.root}/"]\npath = .work\n[init]\ntemplateDir = ~/.template\n'
    work = '[user]\nname = "A \\"B\\""\n[github]\ntoken = made-up\n[url "https://a.b/"]\ninsteadOf = x:\n'
    write(place.home, {".gitconfig": settings, ".work": work, ".template/description": ""})
    place.setenv()
    shown = place.run("git init -q && git status -s && git config --global -l").handoff["lines"]
    assert shown == ['user.name=A "B"', "url.https://a.b/.insteadof=x:"]


def test_no_variable_opens_the_shells_files_or_an_env_file(place):
    write(place.home, {"dotfiles/zshrc": ""})
    link(place.home / ".zshrc", "dotfiles/zshrc")
    on_path(place, "dotfiles/bin", ".tool/bin")
    place.setenv(PROMPT_COMMAND="history -a ~/log", RC_FILE=place.home / ".bashrc", DATA=place.home / "data")
    hidden = ["log", ".bashrc", "dotfiles/zshrc", "data/a/.env", "data/a/prod.env", ".tool/credentials.json"]
    expect(place, ["dotfiles/bin/x", ".tool/bin/x", "data/a/x"], hidden)


def test_under_bubblewrap_a_tool_can_make_the_cache_folder(place):
    if sandbox.available() != "bubblewrap":
        pytest.skip("only bubblewrap can add a folder")
    assert place.run("mkdir -p ~/.cache/tool && echo 1 > ~/.cache/tool/x").handoff
    assert not (place.home / ".cache").exists()
