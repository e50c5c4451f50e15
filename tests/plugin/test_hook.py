"""`orchestrate hook pre-tool-use` allows what only reads the project, and is silent about all else."""

import json
import os
import random
import shutil
import subprocess

import pytest
from click.testing import CliRunner
from scratch import ORCHESTRATE

from teamwright.cli.commands.hook import hook
from teamwright.cli.hook.programs import FIND, GIT, PROGRAMS

READS = r"""
    git status && git diff --stat | head -20
    cd src && grep -rn 'a|b; rm' . 2>&1 | sort | uniq -c
    find . -name '*.md' | xargs grep -l TODO | head
    find src -type f -print0 | xargs -0 wc -l
    find . \( -name '*.py' -o -name "*.md" \) ! -path './.git/*'
    ls -la 2>/dev/null; wc -l README.md
    cat "src/two words.txt" src/two\ words.txt src/*.py < README.md
    cat links/lib/deep.py missing.txt || echo "--- no luck ---"
    sed -n '1,20p' src/app.py | tail -n +2 | cut -d: -f1
    grep -rn "two$" src docs --include=*.py -A 2
    cd src && ls && cd ../docs && cat guide.md
    cd missing && ls
    rg -n TODO src
    git log --oneline -n 5 && git branch -a
    git diff src && git show HEAD && git show HEAD~1:docs/guide.md
    git log -p -1 && git --no-pager -C src grep -n TODO
    git blame -L 1,2 src/app.py
    git remote -v && git stash list && git rev-list --count HEAD && git ls-tree -r --name-only HEAD
    git log --follow --author Tester src/app.py
    git ls-files '*.md' | xargs wc -l
    git ls-files -z src | xargs -0 -n1 grep -c TODO
    grep -rn -2 TODO --include '*.py' src
    rg --files | head
    sed -n '/one/,/t[a-z]o/p' README.md | sed -E 's/o+/0/g; 10q'
    jq -r '.scripts | keys' package.json
    test -f README.md && sha256sum README.md
"""
DOES_MORE = r"""
    find . -name '*.tmp' -delete
    find . -exec touch {} +
    sort -uo out README.md
    sort --out=out README.md
    sort '--output=['*
    uniq README.md out
    uniq README.md -c
    uniq src/*
    cd odd && sort *
    ls > out
    ls >& out
    ls 2>/dev/null ../outside
    ls $(touch x)
    ls "`touch x`"
    cat <(touch x)
    ls & touch x
    ls | xargs rm
    find src | xargs sort
    sed -i s/a/b/ README.md
    sed -n '1p;w out' README.md
    sed 's/a/b/w out' README.md
    sed 's/a/touch x/e' README.md
    sed 's/[/]/p;/w out/p' README.md
    test -v 'a[$(touch x)]'
    date 01010000
    git stash
    git stash list drop
    git remote add other there
    git reflog expire --all
    tail -f README.md
    git diff --output=out
    git -c core.pager=touch log
    git branch -D main
    git branch new
    git tag new
    PAGER=touch git log
    rg --pre touch x src
    ./ls
    (ls)
    ls 'unclosed
    ls &&
"""
REVEALS = r"""
    cat .env
    cat .e'n'v
    cat .e\nv
    cat .en?
    cat .{e,f}nv
    cat .[e]nv
    cat conf/notes.txt
    cat < .env
    cat links/env.txt
    cat links/*.py
    cat links/out/plain.txt
    cat links/out/../outside/plain.txt
    cat ../outside/plain.txt
    cat ~/notes
    echo $HOME
    echo ../outside/*
    ls links/out
    ls .*
    cd
    cd .. && ls
    cd conf && cat notes.txt
    cd links/lib && cd .. && cat env.txt
    cd src | cat ../outside/plain.txt
    true || cd src; cat ../outside/plain.txt
    ls missing && cd src; cat ../outside/plain.txt
    cd missing; cat ../outside/plain.txt
    grep -r A .
    grep -r A
    grep -R one links
    grep -e A .env
    grep -f .env README.md
    diff conf src
    find conf -type f | xargs cat
    find . ! -name '*.md' | xargs cat
    find conf -print -name '*.md' | xargs cat
    find conf -name '*.md' -or -type f | xargs cat
    find docs -printf '.env\n' | xargs cat
    git ls-files conf | xargs cat
    git ls-files odd | xargs sort
    sed '1r .env' README.md
    jq '. | env' package.json
    jq . .env
    rg --files ..
    find -L links
    echo .env | xargs cat
    git diff
    git diff ../outside/plain.txt README.md
    git show HEAD~1
    git show HEAD:conf/.env
    git show HEAD~2:old.txt
    git log -p -5
    git grep A
    git grep A 'HEAD^{/.*}^{tree}'
    git grep A HEAD~2 -- old.txt
"""


@pytest.fixture
def allows(project, monkeypatch):
    for name in os.environ:
        monkeypatch.delenv(name)
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)

    def ask(command, cwd=project.root, **extra):
        done = CliRunner().invoke(hook, ["pre-tool-use"], input=event(command, cwd, **extra))
        assert done.exit_code == 0
        return done.output != "" and decision(done.output) == "allow"

    return ask


def event(command, cwd, **extra):
    call = {"tool_name": "Bash", "tool_input": {"command": command} | extra}
    return json.dumps({"hook_event_name": "PreToolUse", "cwd": str(cwd)} | call)


def decision(output):
    return json.loads(output)["hookSpecificOutput"]["permissionDecision"]


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


def test_it_allows_everyday_reading(planted, allows):
    usual = [*lines(READS), f"cd {planted.root}/src; cat {planted.root}/README.md", "ls\npwd\n", "ls \\\n -l"]
    assert [command for command in usual if not allows(command)] == []


def test_it_is_silent_about_what_does_more_than_read(planted, allows):
    hidden = ["ls\ntouch x", "ls | cat | cat\ntouch x", "cat .e\\\nnv", "ls # x\ntouch x", "ls\rx"]
    assert list(filter(allows, lines(DOES_MORE) + hidden)) == []
    assert not allows("ls", dangerouslyDisableSandbox=True)


def test_it_is_silent_about_secrets_and_what_lies_outside(planted, allows):
    blob = planted.git("rev-parse", "HEAD:conf/.env").strip()
    assert list(filter(allows, [*lines(REVEALS), f"git show {blob}", f"ls {planted.folder}"])) == []


def test_a_search_of_the_whole_project_is_allowed_until_there_is_a_secret_in_it(project, allows):
    project.commit()
    assert allows("grep -rn TODO .")
    project.git("remote", "add", "origin", "https://someone:made-up@example.com/repo.git")
    assert not allows("grep -rn TODO .") and not allows("cat .git/config") and not allows("git remote -v")


def test_the_project_is_the_one_that_claude_code_names(planted, allows, monkeypatch):
    assert allows("cat ../README.md", planted.root / "src")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(planted.root / "src"))
    assert allows("cat app.py", planted.root / "src")
    assert not allows("cat ../README.md", planted.root / "src") and not allows("ls", planted.root)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", planted.env["HOME"])
    assert not allows("ls", planted.env["HOME"])


def test_it_does_not_vouch_for_programs_that_the_project_brings(planted, allows, monkeypatch):
    planted.write("docs/HEAD", "ref: refs/heads/main\n")
    assert allows("git status") and not allows("cd docs && git status")
    planted.write("hooks/post-index-change", "")
    planted.git("config", "core.hooksPath", "hooks")
    assert not allows("git status")
    planted.git("config", "--unset", "core.hooksPath")
    planted.git("config", "core.fsmonitor", "touch x")
    assert not allows("git status")
    planted.write("tools/ls", "")
    monkeypatch.setenv("PATH", f"tools:{planted.env['PATH']}")
    assert allows("pwd") and not allows("ls")


@pytest.mark.parametrize("given", [b"", b"\xff{", b"[]", b"{}", b"[" * 100_000, None, 7, "", "ls \ud800"])
def test_bad_input_gets_silence(project, given):
    stdin = given if isinstance(given, bytes) else event(given, project.root).encode()
    command = [*ORCHESTRATE, "hook", "pre-tool-use"]
    done = subprocess.run(command, input=stdin, env=project.env, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


PLAIN = r"""
    . src src/app.py src/lib docs docs/guide.md README.md src/*.py docs/* one . 1p 2 HEAD HEAD~1 links/lib
"""
RISKY = r"""
    .env conf conf/* conf/notes.txt * */* .e* .. ../outside ../outside/* links links/* links/out links/out/
    links/env.txt links/lib/../../.env odd/* new -- - -o -i -f --output=new '--output=['* -delete 'w'new
    HEAD~2 HEAD:conf/.env HEAD~2:old.txt >new 2>&1 <.env <README.md 2>/dev/null \ " ' # $(touch\ new)
"""


def generated_command(chance):
    name, program = chance.choice([*PROGRAMS.items(), *((f"git {name}", it) for name, it in GIT.items())])
    options = [it.replace(":", " 2").replace("=", "=2").replace("#", "2") for it in program.options.split()]
    if chance.random() < 0.25:
        name, options = chance.choice([("cd", []), ("find", [f"{it} {'f' * n}" for it, n in FIND.items()])])
    kinds = chance.choices([PLAIN, RISKY], [3, 2], k=chance.randint(0, 3))
    words = [chance.choice(kind.split()) for kind in kinds]
    for option in chance.sample(options, min(len(options), chance.randint(0, 2))):
        words.insert(len(words) if name == "find" else chance.choice([0, 0, len(words)]), option)
    reader = chance.choice(["", " | xargs cat", " | xargs grep -r ."]) if name == "find" else ""
    return " ".join([name, *words]) + reader


def generated_line(chance):
    line = generated_command(chance)
    while chance.random() < 0.4:
        line += chance.choice([" && ", " || ", "; ", " | ", "\n"]) + generated_command(chance)
    return line


def contents(folder):
    """Git's index is left out: `git status` refreshes the times that it keeps there."""
    paths = [path for path in folder.rglob("*") if path.name != "index"]
    return {path: path.read_bytes() if path.is_file() else None for path in paths}


def test_whatever_it_allows_changes_nothing_and_prints_no_secret(planted, allows):
    for name in PROGRAMS:
        if (found := shutil.which(name, path=os.defpath)) and not (planted.bin / name).exists():
            (planted.bin / name).symlink_to(found)
    shutil.rmtree(planted.root / ".git/hooks")
    watched = [planted.root, planted.folder / "outside", planted.folder / "home"]
    before, chance = [*map(contents, watched)], random.Random(1)
    readers = [*PROGRAMS, "grep -r .", "rg .", "sed -n 3p", "git diff", "git show", "git grep ."]
    tried = [f"{reader} {word}" for reader in readers for word in RISKY.split()]
    tried += [generated_line(chance) for _ in range(1500)]
    allowed = [*lines(READS), *filter(allows, dict.fromkeys(tried))]
    assert len(allowed) > 300
    for line in allowed:
        done = subprocess.run(
            ["bash", "-c", line], cwd=planted.root, input=b"", capture_output=True, timeout=20
        )
        assert planted.secret.encode() not in done.stdout + done.stderr, line
    assert [*map(contents, watched)] == before
