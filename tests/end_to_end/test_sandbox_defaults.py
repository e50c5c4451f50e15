"""A machine with no sandbox, the keys that specs name, and the caches that jobs share."""

import sys

import pytest

from teamwright.runtime import sandbox

STRICT = {"ORCHESTRATE_ALLOW_UNCONFINED": ""}
_DENY_LANDLOCK = """
import ctypes, os, struct, sys
# A seccomp filter that answers ENOSYS to landlock_create_ruleset, as an old kernel does.
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50026), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
libc, word = ctypes.CDLL(None), ctypes.c_ulong
libc.prctl(38, word(1), word(0), word(0), word(0))
assert libc.prctl(22, word(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""


@pytest.fixture
def bare(project, monkeypatch):
    """Runs `orchestrate` on what looks like a machine with neither bubblewrap nor Landlock."""
    import scratch

    if sys.platform != "linux":
        pytest.skip("only on Linux can the sandbox be taken away")
    (project.bin / "bwrap").unlink(missing_ok=True)
    monkeypatch.setattr(scratch, "ORCHESTRATE", [sys.executable, "-c", _DENY_LANDLOCK, *scratch.ORCHESTRATE])
    monkeypatch.setattr(project, "start", scratch.Project.start.__get__(project))
    project.env |= STRICT | {"TMPDIR": str(project.desk)}
    project.blueprint({"id": "a", "run": f"touch {project.desk}/ran", "checkout": False})
    return project


@pytest.mark.parametrize("flags", [(), ("--preflight", "none")])
def test_without_a_sandbox_a_run_is_refused(bare, flags):
    assert "`sandbox: false`" in bare.live(*flags).refused()
    assert not (bare.desk / "ran").exists()


def test_without_a_sandbox_doctor_names_the_remedy(bare):
    assert "`sandbox: false`" in str(bare.run("doctor", "--json").json["problems"])


def test_without_a_sandbox_a_team_may_do_without(bare):
    bare.spec("teams", "default", {"workspace": {"sandbox": False}})
    bare.live().passed()


def test_without_a_sandbox_the_demo_runs(bare):
    bare.run("demo").expect(0)


@pytest.mark.parametrize(
    ("keys", "passes"), [({"commands": {"a": {}}}, True), ({"really_run": ["a"]}, False)]
)
def test_without_a_sandbox_a_scenario_runs_unless_its_commands_are_real(bare, keys, passes):
    bare.spec("scenarios", "mine", {"blueprint": "flow", "expect": {"status": "passed"}} | keys)
    ended = bare.run("test", "mine")
    assert (ended.code == 0) == passes and ("sandbox: false" in ended.out + ended.err) != passes


@pytest.mark.parametrize(
    "tool",
    [
        {"built_in": ["search_web"], "search": {"provider": "brave", "api_key_env": "PLAIN"}},
        {"built_in": ["generate_image"], "image": {"model": "openai/any", "api_key_env": "PLAIN"}},
    ],
)
def test_a_tools_key_is_masked_and_withheld_whatever_its_name(project, tool):
    project.spec("tools", "mine", tool)
    project.write("note", "made-up-value\n")
    project.blueprint({"id": "a", "run": 'echo "[$PLAIN] $(cat note)"'})
    ended = project.live(env={"PLAIN": "made-up-value"}).passed()
    assert "[] [masked]" in ended.out and "made-up-value" not in ended.out


@pytest.mark.skipif(not sandbox.available(), reason="this machine has no sandbox")
def test_a_check_finds_what_setup_cached_but_not_what_an_agent_or_a_check_did(project):
    (project.folder / "home/.cache/ms-playwright").mkdir(parents=True)
    project.spec("teams", "default", {"workspace": {"setup": 'touch "$XDG_CACHE_HOME/of-setup"'}})
    leave = 'mkdir -p "$PIP_CACHE_DIR" && touch "$PIP_CACHE_DIR/left" "$XDG_CACHE_HOME/left" a.txt'
    look = 'cd "$XDG_CACHE_HOME" && test -e of-setup -a ! -e left -a ! -e "$PIP_CACHE_DIR/left" && touch left'
    gates = [{"run": look}, {"run": f"{look} # again"}]
    project.blueprint({"id": "a", "run": leave, "owns": ["a.txt"], "gates": gates})
    project.live().passed()
