import asyncio
import json

import msgspec
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sites import SCHEMA

from teamwright.compiler.plan import Workspace
from teamwright.runtime.executors.handoff import read_handoff
from teamwright.runtime.model.jobs import NotifyJob
from teamwright.runtime.processes.masking import StreamMask, looks_secret, mask, masked
from teamwright.runtime.runner.command import run_notify, run_setup_command

SECRET = "sk-made-up-0123-sk"


def test_the_default_handoff_holds_stdout_alone(place):
    handoff = place.run("echo a; echo noise >&2; printf '\\nb c\\r\\n'").handoff
    assert handoff == {"status": "done", "summary": "b c", "stdout": "a\n\nb c\r\n", "lines": ["a", "b c"]}
    assert "noise" in place.logged


def test_a_noisy_command_passes_but_offers_no_partial_list(place):
    handoff = place.run("seq 300000").handoff
    assert "lines" not in handoff and handoff["stdout"].startswith("[The command printed over 1,000,000")


def test_a_named_handoff_is_checked(place):
    answer = json.dumps({"status": "done", "summary": "s", "files": [], "extra": 1})
    assert place.run(("echo", answer), schema=SCHEMA).handoff == {
        "status": "done",
        "summary": "s",
        "files": [],
    }
    assert place.run(("echo", '{"status": "done"}'), schema=SCHEMA).failure.category == "handoff"


def test_a_silent_command_leaves_no_log(place):
    assert place.run("true").handoff and not place.log.path.exists()


def test_commands_get_no_secret_and_no_live_flag_unless_passed(place):
    place.setenv(API_KEY=SECRET, NPM_TOKEN=SECRET, ORCHESTRATE_EXECUTE_LIVE=1, GIT_DIR="/x", COLOUR="red")
    place.workspace = Workspace(pass_env=("NPM_*",))
    command = 'echo "$API_KEY,$NPM_TOKEN,$ORCHESTRATE_EXECUTE_LIVE,$GIT_DIR,$COLOUR,$ORCHESTRATE_TASK"'
    assert place.run(command).handoff["lines"] == [",[masked],,,red,build/api"]
    assert SECRET not in place.logged


def test_what_looks_secret():
    secret = [
        "OPENAI_API_KEY",
        "GH_TOKEN",
        "PGPASSWORD",
        "AWS_SECRET_ACCESS_KEY",
        "SSH_AUTH_SOCK",
        "MYSQL_PWD",
    ]
    plain = ["PATH", "PWD", "OLDPWD", "GIT_AUTHOR_NAME", "TOKENIZERS_PARALLELISM", "KEYBOARD"]
    assert [name for name in secret + plain if looks_secret(name, "x")] == secret
    assert looks_secret("DATABASE_URL", "postgres://me:pw@db/app")


def test_masking_spares_ordinary_words_and_finds_passwords_in_urls(place):
    place.setenv(POSTGRES_PASSWORD="postgres", USE_AUTH="true", DB="mysql://me:made-up-pw@db/app")
    assert mask("postgres/db.py true made-up-pw") == "postgres/db.py true [masked]"


def test_a_token_is_a_secret_under_any_name(place):
    token, bearer = "ghp_" + "Zq7" * 12, "Xk42" * 6
    place.setenv(REMOTE=f"https://{token}@example.com/app", HEADERS=f"Authorization=Bearer {bearer}")
    assert place.run('echo "$REMOTE,$HEADERS"').handoff["lines"] == [","]
    assert mask(f"{token} {bearer}") == "[masked] [masked]"


def test_quoting_the_end_of_an_answer_cuts_no_secret_in_two(place):
    place.setenv(API_KEY=SECRET)
    assert SECRET[3:] not in read_handoff(SECRET + "x" * (603 - len(SECRET)), SCHEMA).detail


def test_masked_json_can_always_be_stored(place):
    place.setenv(API_KEY=SECRET)
    value = masked({SECRET: ["\ud800", float("nan"), 1.5]})
    assert msgspec.json.decode(msgspec.json.encode(value)) == {"[masked]": ["\ufffd", None, 1.5]}


def test_a_secret_is_masked_wherever_the_pipe_splits_it(place):
    place.setenv(API_KEY=SECRET)

    @settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(st.lists(st.sampled_from([SECRET, "sk", SECRET[:9], " ", "x"])), st.integers(1, 30))
    def holds(parts, size):
        text, stream = "".join(parts), StreamMask()
        pieces = [stream.feed(text[at : at + size]) for at in range(0, len(text), size)]
        assert "".join([*pieces, stream.finish()]) == mask(text)

    holds()


def test_a_chore_gives_its_problem(place):
    assert asyncio.run(run_setup_command("touch ready", place.context, 60)) is None
    assert "status 3.\nno lock" in asyncio.run(run_setup_command("echo no lock; exit 3", place.context, 60))


def test_notify_gets_the_event_and_the_users_secrets(place):
    place.setenv(CHAT_TOKEN=SECRET)
    job = NotifyJob(id=1, command='cat > event; test -n "$CHAT_TOKEN"', event={"text": f"a {SECRET}"})
    assert asyncio.run(run_notify(job, place.user, place.log)).problem == ""
    assert json.loads((place.user / "event").read_text()) == {"text": "a [masked]"}
    assert asyncio.run(run_notify(NotifyJob(id=2, command="false", event={}), place.user, place.log)).problem
