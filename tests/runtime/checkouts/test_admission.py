"""What may not land: virtual environments, links that lead out, and secrets."""

import random
import shutil
import string
import sys

import pytest
from scratch_repository import pick

from teamwright.runtime.dispatch.remeasure import ReportedWork, remeasure
from teamwright.runtime.model.jobs import Change, Worked
from teamwright.runtime.processes import masking

VALUE = "made-up-value-0123456789"
NOISE = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=128))
TOKEN = f"ghp_{NOISE[:36]}"
PRIVATE_KEY = f"-----BEGIN PRIVATE KEY-----\n{NOISE[:64]}\n{NOISE[64:]}\n-----END PRIVATE KEY-----\n"


@pytest.fixture(autouse=True)
def secret_variable(monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", VALUE)
    masking.values.cache_clear()
    yield
    masking.values.cache_clear()


@pytest.mark.parametrize(
    "script",
    [
        f"{sys.executable} -m venv --without-pip tools/any-name",
        f"{sys.executable} -m venv --without-pip .",
        "mkdir -p env/conda-meta env/bin; touch env/conda-meta/history env/bin/python",
        "mkdir -p env/bin; touch env/pyvenv.cfg env/bin/python; echo pyvenv.cfg > env/.gitignore",
    ],
)
def test_a_virtual_environment_is_left_out_of_a_change_and_of_the_base(user, start, script):
    assert start().land(f"{script}; touch app.py").files == ("app.py",)
    user.sh(f"{script}; touch app.py")
    assert start().base.repo_info.untracked == ("app.py",)


def test_a_tracked_fixture_of_an_environment_can_be_added_to(user, start):
    user.commit({"fixture/pyvenv.cfg": ""})
    assert start().land("mkdir fixture/bin; touch fixture/bin/python").files == ("fixture/bin/python",)


@pytest.fixture
def links(user):
    user.sh("mkdir sub; touch sub/file; ln -s .. sub/up; ln -s /mnt/data shared; ln -s sub/.. here")
    user.commit()


@pytest.mark.parametrize(
    "target",
    ["/etc", "$PWD/README.md", "../repo", "sub/../..", "sub/up/..", "shared/a", ".git/config", "new/.."],
)
def test_a_link_that_leads_out_fails_the_attempt_and_the_rest_is_kept(start, links, target):
    worked = start().agent(f'ln -s "{target}" link; touch other')
    assert worked.failure.detail.endswith("\n- link") and worked.change.files == ("other",)


@pytest.mark.parametrize("link", ["data", "sub/data", "sub/out", "logs", "cache"])
def test_a_link_does_not_take_the_place_of_an_ignored_folder(user, start, link):
    rules = {".": "data/\nlogs/*\n", "sub": "/out/\n", "cache": "*\n!.gitignore\n"}
    user.commit({f"{folder}/.gitignore": text for folder, text in rules.items()})
    worked = start().agent(f"rm -rf {link}; ln -s real {link}; ln -s sub out")
    assert worked.failure.detail.endswith(f"\n- {link}")
    assert "out" in worked.change.files and link not in worked.change.files


@pytest.mark.parametrize("name", ["data", "sub/data", "logs", "self-ignoring"])
def test_a_file_does_not_take_the_place_of_the_users_ignored_folder(user, start, name):
    user.commit({".gitignore": "data/\nlogs/*\n", "sub/code.py": ""})
    user.write({f"{name}/only-copy.csv": "1\n", "self-ignoring/.gitignore": "*\n"})
    run = start()
    worked = run.agent(f"touch {name} other")
    assert worked.change.files == ("other",)
    assert worked.failure.category == "ownership" and worked.failure.detail.endswith(f"\n- {name}")
    run.landed += [commit.id for commit in run.merge(worked.change).commits]
    user.sh(f"git merge -q {run.publish().commit}")
    assert user.read(f"{name}/only-copy.csv") == "1\n"


def test_a_file_lands_under_a_folder_rule_if_the_user_has_no_such_folder(user, start):
    user.commit({".gitignore": "build/\n"})
    assert start().land("touch build").files == ("build",)


def test_a_file_may_replace_a_tracked_folder_that_holds_litter(user, start):
    user.commit({".gitignore": "*.o\n", "lib/a.c": ""})
    user.write({"lib/a.o": ""})
    assert start().land("rm -r lib; touch lib").files == ("lib", "lib/a.c")


def test_failures_about_paths_carry_a_code_and_the_paths(user, start):
    user.commit({".gitignore": "*.log\n"})
    user.sh("git init -q nested; touch nested/a")
    run = start()
    sealed = run.agent("echo x > nested/a").failure
    assert (sealed.code, [item.text for item in sealed.items]) == ("sealed_paths", ["nested/a"])
    ignored = run.agent("touch a.log", files=["a.log"]).failure
    assert ignored.code == "ignored_files"
    assert [item.text for item in ignored.items] == ["a.log: ignored by `*.log` in .gitignore, line 1"]


def test_a_link_that_makes_an_old_one_lead_out_is_refused(start, links):
    worked = start().agent("rm -r sub; ln -s . sub")
    assert worked.failure.detail.endswith("\n- sub")


@pytest.mark.parametrize(
    "script", ["ln -s ../README.md sub/a", "ln -s sub/up/missing a", "mv shared sub/", "ln -s a b; ln -s b a"]
)
def test_other_links_land(start, links, script):
    assert start().land(script)


@pytest.mark.parametrize(
    "text, secret",
    [(VALUE, VALUE), (TOKEN, TOKEN), (PRIVATE_KEY, NOISE[64:]), (repr(PRIVATE_KEY), NOISE[64:])],
    ids=["variable", "token", "private key", "quoted private key"],
)
def test_a_secret_is_masked_and_the_attempt_fails_naming_the_file(start, tmp_path, text, secret):
    (tmp_path / "text").write_text(f"honest work\nKEY = {text}\n")
    run = start()
    worked = run.agent(f"cp {tmp_path}/text app.py")
    assert worked.failure.detail.endswith("\n- app.py") and secret not in worked.failure.detail
    kept = run.sees("cat app.py", carried=pick(worked.change))
    assert "honest work" in kept and "[masked]" in kept
    assert secret not in run.store.patch(run.tip.id, worked.change.commit)


def test_the_users_repository_gets_no_object_with_a_secret_of_an_earlier_attempt(user, start):
    run = start()
    first = run.agent(f"echo {TOKEN} > app.py").change
    second = run.agent("touch other", carried=pick(first)).change
    run.landed += [commit.id for commit in run.merge(second).commits]
    run.publish()
    assert user.on_branch() == {"app.py", "other"}
    assert TOKEN not in user.sh("git cat-file --batch-all-objects --batch")


@pytest.mark.parametrize("script", [r"printf '\0%s' S > file", "touch S", "ln -s S link"])
def test_a_secret_that_cannot_be_masked_is_left_out(start, script):
    worked = start().agent(script.replace("S", TOKEN))
    assert worked.change is None and TOKEN not in worked.failure.detail


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_a_secret_does_not_land_through_lfs(user, start):
    user.sh("git lfs install --local; git lfs track '*.bin'")
    user.commit()
    worked = start().agent(f"echo {TOKEN} > a.bin; echo fine > b.bin")
    assert worked.failure and worked.change.files == ("b.bin",)


def test_fake_keys_and_those_that_the_base_has_may_land(user, start):
    user.commit({"old.py": f"{TOKEN}\n{VALUE}\n", "old.pem": PRIVATE_KEY})
    fakes = f"AKIAIOSFODNN7EXAMPLE ghp_{'x' * 36} sk-ant-test-{NOISE[:20]} password=hunter2hunter2"
    assert start().land(f"mv old.py new.py; mv old.pem new.pem; echo {fakes} {TOKEN} > test_keys.py")


@pytest.mark.parametrize("command", [f"echo {TOKEN} > made", "ln -s /etc made"])
def test_a_derived_file_obeys_the_same_rules(start, command):
    run = start(derived={"made": command})
    merged = run.merge(run.agent("touch a").change)
    assert not merged.commits and merged.problem.endswith("\n- made") and TOKEN not in merged.problem


def test_a_dispatched_job_obeys_the_same_rules(user, start):
    run = start()
    user.sh(f"mkdir env; touch env/pyvenv.cfg fine; ln -s /etc link; echo {VALUE} > app.py")
    user.commit()
    run.store.git.using(GIT_ALLOW_PROTOCOL="file").run("fetch", user.root, "main")
    change = Change(commit=user.sh("git rev-parse HEAD").strip(), files=("fine",))
    told = Worked(handoff={"status": "done", "summary": ""}, change=change)
    (worked,) = remeasure(run.store, user.root, run.workspace, [ReportedWork(run.job("true"), told)])
    assert worked.change.files == ("app.py", "fine") and worked.handoff is None
    assert "- link" in worked.failure.detail and "- app.py" in worked.failure.detail
    assert VALUE not in run.store.patch(run.tip.id, worked.change.commit)


@pytest.mark.parametrize(
    "script, files",
    [
        ("mv Src/Util.py Src/util.py", ["Src/Other.py", "Src/util.py"]),
        ("mv Src src; touch src/new.py", ["src/Other.py", "src/Util.py", "src/new.py"]),
        ("git mv Src/Util.py Src/util.py", ["Src/Other.py", "Src/util.py"]),
    ],
)
def test_a_rename_of_case_alone_is_a_rename(user, start, script, files):
    user.commit({"Src/Util.py": "util\n", "Src/Other.py": "other\n"})
    user.sh("git config core.ignorecase true")
    run = start()
    run.land(script)
    assert run.store.git.fields("ls-tree", "-r", "--name-only", run.tip.id) == ["README.md", *files]
    assert run.sees("find [Ss]rc -type f | sort").split() == files
    run.publish()
    assert user.sh("git ls-tree -r --name-only teamwright/run").split() == ["README.md", *files]
    user.sh(script)
    run = start()
    assert run.store.git.fields("ls-tree", "-r", "--name-only", run.tip.id) == ["README.md", *files]


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_a_key_is_masked_in_output_however_that_is_cut(size):
    text, stream = f"a {TOKEN} b\n{PRIVATE_KEY}c", masking.StreamMask()
    pieces = [stream.feed(text[at : at + size]) for at in range(0, len(text), size)]
    body = "-----BEGIN PRIVATE KEY-----\n[masked]\n[masked]\n-----END PRIVATE KEY-----"
    assert "".join(pieces) + stream.finish() == f"a [masked] b\n{body}\nc"


def test_a_key_that_an_agent_repeats_reaches_neither_its_handoff_nor_its_log(start):
    run = start()
    assert run.sees(f"echo {TOKEN}; echo {TOKEN} >&2") == "[masked]"
    assert not any(TOKEN in log.read_text() for log in (run.folder / "logs").iterdir())
