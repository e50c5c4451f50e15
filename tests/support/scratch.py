"""A git repository in a temporary folder, and `orchestrate` run in it as a real process."""

import json
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scenes import ROLES

LIVE = {"ORCHESTRATE_EXECUTE_LIVE": "1"}
ORCHESTRATE = [sys.executable, "-m", "teamwright.cli"]

# A test's PATH holds these and nothing else, so no agent CLI on the machine can be found.
TOOLS = """
    awk basename bash bwrap cat chmod cmp cp cut date diff dirname echo env false find git grep head kill
    ln ls make mkdir mktemp mv printenv printf ps pwd readlink rm rmdir sandbox-exec sed seq setsid sh
    sleep sort tail tee test touch tr true uname uniq wc xargs yes
"""


def eventually(probe, what, seconds=20):
    """The first true value that `probe` gives."""
    give_up = time.monotonic() + seconds
    while time.monotonic() < give_up:
        if value := probe():
            return value
        time.sleep(0.03)
    raise AssertionError(f"Waited {seconds} s for this: {what() if callable(what) else what}")


@dataclass
class Ended:
    code: int
    stdout: bytes
    err: str

    @property
    def out(self):
        return self.stdout.decode()

    @property
    def json(self):
        return json.loads(self.stdout)

    def expect(self, code, status=None):
        shown = f"exit {self.code}\n--- stdout\n{self.stdout[-3000:]!r}\n--- stderr\n{self.err[-3000:]}"
        assert self.code == code and "Traceback (most recent" not in self.err, shown
        assert status is None or self.json["status"] == status, shown
        return self

    def passed(self):
        return self.expect(0, "passed")

    def failed(self):
        return self.expect(1, "failed")

    def refused(self):
        """The message."""
        return self.expect(2).err

    def task(self, id):
        """That of the latest cycle."""
        return {task["id"]: task for task in self.json["tasks"]}[id]

    def categories(self, id):
        return [failure["category"] for failure in self.task(id)["failures"]]


class Started:
    """Its output goes to files: a pipe would stay open for as long as any child lives."""

    def __init__(self, command, files, **options):
        self._out, self._err = files.with_suffix(".out"), files.with_suffix(".err")
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
                # A shell starts background jobs, such as a test run, with SIGINT ignored.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                **options,
            )

    @property
    def out(self):
        return self._out.read_text("utf-8")

    @property
    def err(self):
        return self._err.read_text("utf-8")

    def finish(self, seconds=60):
        code = self.process.wait(seconds)
        return Ended(code, self._out.read_bytes(), self._err.read_text("utf-8"))

    def stop(self):
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
        self.process.kill()
        self.process.wait()


class Project:
    """It has the roles of `scenes.ROLES`, played by the stand-in agent, and no commit yet."""

    def __init__(self, folder):
        self.folder = folder = folder.resolve()
        self.root, self.desk, self.bin = folder / "repo", folder / "desk", folder / "bin"
        for path in (self.root, self.desk, self.bin, folder / "home"):
            path.mkdir()
        self.env = {
            "PATH": str(self.bin),
            "HOME": str(folder / "home"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "ORCHESTRATE_HOME": str(folder / "state"),
            "ORCHESTRATE_SUBAGENT_CLIENT": "stand-in",
            "ORCHESTRATE_ALLOW_UNCONFINED": "1",
        }
        self._started = []
        self._fill_path()
        self.git("init", "--quiet", "--initial-branch=main")
        with (self.root / ".git/config").open("a") as config:
            config.write("[user]\nname = Tester\nemail = tester@example.com\n")
        self.write("README.md", "A project.\n")
        self._hire_stand_in()

    def _fill_path(self):
        for tool in TOOLS.split():
            if found := shutil.which(tool):
                (self.bin / tool).symlink_to(found)
        self.program("orchestrate", f'exec {shlex.join(ORCHESTRATE)} "$@"')
        for name, arguments in {"python": "", "python3": "", "pytest": "-m pytest"}.items():
            self.program(name, f'exec {shlex.quote(sys.executable)} {arguments} "$@"')

    def _hire_stand_in(self):
        (self.desk / "calls.jsonl").touch()
        program = [sys.executable, "-I", "-S", str(Path(__file__).with_name("stand_in.py")), str(self.desk)]
        self.spec("executors", "stand-in", {"kind": "command", "command": program})
        for name, card in ROLES.items():
            self.spec("roles", name, card)

    def program(self, name, script):
        """Puts a shell script on the PATH."""
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def git(self, *args, input=None):
        done = subprocess.run(["git", *args], cwd=self.root, env=self.env, input=input, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="surrogateescape")

    def write(self, path, content):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, path):
        return (self.root / path).read_text("utf-8")

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message=Work")

    def spec(self, kind, name, document):
        text = document if isinstance(document, str) else json.dumps(document, indent=1, ensure_ascii=False)
        self.write(f"specs/{kind}/{name}.yaml", text)

    def blueprint(self, *stages, **keys):
        """Writes the blueprint `flow`, and commits everything."""
        self.spec("blueprints", "flow", {"stages": stages} | keys)
        self.commit()

    def script(self, turns):
        """A turn or a list of turns for each key: see stand_in.py."""
        script = {key: [turn] if isinstance(turn, dict) else turn for key, turn in turns.items()}
        (self.desk / "script.json").write_text(json.dumps(script))

    def release(self, hold):
        (self.desk / hold).touch()

    def start(self, *args, env=None, cwd=None):
        files = self.desk / f"command-{len(self._started)}"
        command = [*ORCHESTRATE, *map(str, args)]
        self._started.append(Started(command, files, cwd=cwd or self.root, env=self.env | (env or {})))
        return self._started[-1]

    def run(self, *args, **options):
        return self.start(*args, **options).finish()

    def start_live(
        self,
        *args,
        blueprint="flow",
        task="Build it",
        autonomy="autonomous",
        format="json",
        env=None,
        cwd=None,
    ):
        chosen = {"--task": task, "--autonomy": autonomy, "--format": format, "--execute": "live"}
        flags = [word for flag, value in chosen.items() if value for word in (flag, value)]
        return self.start("run", *filter(None, [blueprint]), *flags, *args, env=LIVE | (env or {}), cwd=cwd)

    def live(self, *args, **options):
        return self.start_live(*args, **options).finish()

    def resume(self, *args):
        return self.run("resume", *args, "--json", env=LIVE)

    def status(self, *args):
        return self.run("status", *args, "--json").expect(0)

    def close(self):
        for started in self._started:
            started.stop()

    def _notes(self):
        return [json.loads(line) for line in (self.desk / "calls.jsonl").read_bytes().split(b"\n")[:-1]]

    def calls(self, task=None, role=None):
        """Each has the `brief`, `env`, `cwd` and `pid` of one call of the stand-in."""
        calls = (note for note in self._notes() if note["event"] == "start")
        return [
            call
            for call in calls
            if (task or call["task"], role or call["role"]) == (call["task"], call["role"])
        ]

    def most_at_once(self):
        at_work, most = set(), 0
        for note in self._notes():
            at_work ^= {note["pid"]}
            most = max(most, len(at_work))
        return most

    def landed(self, ended):
        """The paths that the run's branch changes."""
        if not (branch := ended.json["branch"]):
            return set()
        return set(self.git("diff", "-z", "--name-only", "--no-renames", "HEAD", branch).split("\0")[:-1])

    def show(self, ended, path):
        return self.git("cat-file", "blob", f"{ended.json['branch']}:{path}")

    def fingerprint(self):
        """All that is the user's: files, index, HEAD, config, and every ref but a run's branch."""
        files = [path for path in self.root.rglob("*") if path.is_file() and ".git" not in path.parts]
        files += [self.root / ".git/HEAD", self.root / ".git/config"]
        refs = [ref for ref in self.git("for-each-ref").splitlines() if "refs/heads/teamwright/" not in ref]
        return {path: path.read_bytes() for path in files}, self.git("ls-files", "--stage"), refs
