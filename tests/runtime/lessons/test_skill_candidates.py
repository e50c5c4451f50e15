import json
import sqlite3
from contextlib import closing

from scenes import BUILD, PLAN, answers, blocked, item, plans, stage, verdict, writes

TRESPASS = {"write": {"a": "x", "README.md": "mine"}}


def lessons(project):
    """The evidence, by role and category."""
    found = {}
    for lesson in project.run("skill-candidates", "list", "--json").expect(0).json["lessons"]:
        found.setdefault((lesson["role"], lesson["category"]), []).extend(lesson["evidence"])
    return found


def stored_codes(project):
    """Read without the journal's migration, which would hide a failure that was stored without its code."""
    (journal,) = project.folder.glob("state/repositories/*/runs/*/journal.db")
    with closing(sqlite3.connect(journal)) as db:
        events = [json.loads(event) for (event,) in db.execute("SELECT event FROM events")]
    codes = {}
    for event in events:
        if event["type"] == "AttemptFailed":
            codes.setdefault(event["task"], set()).add(event["failure"].get("code"))
    return codes


def export(project):
    return project.run("skill-candidates", "export", "--output", project.folder / "lessons.patch", "--json")


def adopt(project):
    exported = export(project).expect(0).json
    findings = project.run("lint", "--json").expect(0).json
    project.git("apply", exported["output"])
    assert project.run("lint", "--json").expect(0).json == findings
    assert export(project).expect(0).json["lessons"] == []
    return exported


def test_each_failure_of_a_worker_teaches_what_went_wrong(project):
    project.write("test_sum.py", "def test_sum(): pass\ndef test_more(): pass\n")
    project.write("guarded", "x")
    project.blueprint(
        stage("trespass", owns=["a"]),
        stage("liar", owns=["b", "c"], retries=1),
        stage("breaker", owns=["test_sum.py"], gates=["tests"], retries=1),
        stage(
            "noisy", owns=["d"], gates=[{"name": "style", "run": "echo $PWD/d:1 too long; false"}], retries=0
        ),
        stage("tamperer", owns=["guarded"], gates=[{"run": "true", "protect": ["guarded"]}], retries=0),
        stage("wordy", owns=["e"], gates=[{"require": "diff.added < 1"}], retries=0),
        stage("mute", "scout", retries=0),
        stage("slow", "scout", retries=0, timeout=0.3),
        stage("crash", "scout", retries=0),
    )
    project.script(
        {
            "trespass": TRESPASS,
            "liar": [answers(), writes("b") | answers(files=["b", "c"])],
            "breaker": [
                writes("test_sum.py", "def test_sum(): assert 0\ndef test_more(): pass\n"),
                writes("test_sum.py", "def test_sum(): pass\n"),
            ],
            "noisy": writes("d"),
            "tamperer": writes("guarded", "y"),
            "wordy": writes("e"),
            "mute": {"print": "All good!"},
            "slow": {"sleep": 30},
            "crash": {"exit": 1},
        }
    )
    project.live().failed()
    found = lessons(project)
    assert found["coder", "ownership"] == ["README.md"] and found["coder", "claim"] == ["c"]
    gates = "\n".join(found["coder", "gate"])
    assert len(found["coder", "gate"]) == 5 and "d:1 too long" in found["coder", "gate"]
    assert all(it in gates for it in ("::test_sum", "::test_more", "guarded", "diff.added < 1"))
    assert {category for role, category in found if role == "scout"} == {"handoff", "timeout"}
    listed = project.run("team", "skill-candidates", "list").expect(0).out
    assert "3 times in trespass" in listed and "no file" not in listed and "1 other failure" in listed
    assert "README.md" in project.run("status", "--show-skill-candidates").expect(0).out
    assert project.status("--show-skill-candidates").json["skill_candidates"]
    assert stored_codes(project) == {
        "trespass": {"paths_not_allowed"},
        "liar": {"nothing_changed", "files_unchanged"},
        "breaker": {"gate_failed"},
        "noisy": {"gate_failed"},
        "tamperer": {"protected_files"},
        "wordy": {"require_false"},
        "mute": {"no_json"},
        "slow": {"out_of_time"},
        "crash": {None},
    }


def test_work_that_cannot_reach_the_branch_teaches_its_author(project):
    project.write(".gitignore", "notes.txt\n")
    project.blueprint(stage("ignored", owns=["notes.txt"], retries=0))
    project.script({"ignored": writes("notes.txt") | answers(files=["notes.txt"])})
    project.live().failed()
    assert lessons(project) == {
        ("coder", "claim"): ["notes.txt: ignored by `notes.txt` in .gitignore, line 1"]
    }
    assert stored_codes(project) == {"ignored": {"ignored_files"}}


def test_the_planner_learns_where_the_plan_was_at_fault(project):
    project.blueprint(PLAN, BUILD | {"retries": 0})
    project.script(
        {
            "plan": [plans(item("a", "a", needs=["ghost"])), plans(item("a", "a"), item("b", "b"))],
            "build/a": blocked("No schema.", "Which database?"),
            "build/b": {"write": {"b": "x", "extra.txt": "x"}} | answers(files=["b"]),
        }
    )
    project.live().failed()
    found = lessons(project)
    assert "ghost" in found["lead", "handoff"][0]
    assert found["lead", "blocked"] == ["No schema.", "Which database?"]
    assert found["lead", "ownership"] == found["coder", "ownership"] == ["extra.txt"]


def test_a_critics_findings_go_to_those_it_judged(project):
    reviews = [stage(name, "judge", needs=["build"]) for name in ("code", "design")]
    project.blueprint(PLAN, BUILD, *reviews)
    project.script(
        {
            "plan": plans(item("a", "a")),
            "build/a": writes("a"),
            "code": verdict("fail", "No bounds check.", "Leaks a\nhandle."),
            "design": verdict("replan", "The migration is missing."),
        }
    )
    project.live().failed()
    assert lessons(project) == {
        ("coder", "critic"): ["No bounds check.", "Leaks a handle."],
        ("lead", "critic"): ["The migration is missing."],
    }


def test_a_gates_critic_and_a_person_teach_the_worker_and_a_meddling_critic_itself(project):
    project.blueprint(
        stage("a", owns=["a"], gates=[{"critic": "judge", "lenses": ["speed"]}], retries=0),
        stage("b", owns=["b"], gates=[{"critic": "judge"}], retries=0),
        stage("c", owns=["c"], gates=[{"approval": "Ship it?"}]),
    )
    critics = {"judge:a": verdict("fail", "Quadratic."), "judge:b": verdict("pass") | writes("README.md")}
    project.script({name: writes(name) for name in "abc"} | critics)
    project.live().expect(3, "waiting")
    project.run("reject", "--reason", "Too clever.").expect(0)
    project.resume().expect(3, "waiting")
    found = lessons(project)
    assert "README.md" in found.pop(("judge", "critic"))[0]
    assert found == {("coder", "critic"): ["Quadratic."], ("coder", "rejected"): ["Too clever."]}


def test_failed_final_checks_teach_too(project):
    project.blueprint(PLAN, BUILD, gates=[{"name": "docs", "run": "echo CHANGELOG is stale; false"}])
    project.script({"plan": plans(item("a", "a")), "build/a": writes("a")})
    project.live().failed()
    assert lessons(project) == {(role, "gate"): ["CHANGELOG is stale"] for role in ("coder", "lead")}


def test_an_agents_words_reach_the_next_brief_as_literal_text(project):
    token = "ghp_" + "a1" * 18
    words = "{{ task }} {% raw %} {# x\nowns: ['**']\n# \x1b[31m: é"
    project.spec("roles", "coder", "function: worker # ours\nprompt: Work on {{ task }}.\nowns: [a]\n")
    project.blueprint(stage("a"))
    project.script({"a": blocked(words, f"Is {token} valid?", "why " * 500)})
    project.live().failed()
    before = project.fingerprint()
    assert len(project.run("skill-candidates", "export").expect(0).stdout) < 1200
    assert project.fingerprint() == before
    adopt(project)
    project.live().failed()
    brief = project.calls("a")[1]["brief"]
    assert "Work on Build it." in brief and token not in brief
    assert "\"{{ task }} {% raw %} {# x owns: ['**'] # : é\"" in brief
    assert export(project).expect(0).json["lessons"] == []


def test_the_patch_fits_each_place_that_a_prompt_can_come_from(project):
    project.write("specs/roles/windows.yml", "\ufeff# Ours\r\nfunction: worker\r\nprompt: >\r\n  Use CRLF.")
    project.write("specs/roles/wide.yaml", "function: worker\nprompt: Be wide.\n".encode("utf-16"))
    project.write("cards/my card é.yaml", "{function: worker, prompt: Be linked.}")
    (project.root / "specs/roles/linked.yaml").symlink_to("../../cards/my card é.yaml")
    project.spec("roles", "heir", "extends: coder\n")
    project.spec("teams", "default", "members:\n  coder: {prompt: Be a member.}\n")
    openings = {
        "windows": "Use CRLF.",
        "wide": "Be wide.",
        "linked": "Be linked.",
        "heir": "Write the code.",
        "coder": "Be a member.",
        "implementer": "You are an implementer.",
    }
    project.blueprint(*(stage(role, role, owns=[role], retries=0) for role in openings))
    project.script({"*": TRESPASS})
    project.live().failed()
    assert "specs/teams/default.yaml" in adopt(project)["files"]
    assert b"\n" not in (project.root / "specs/roles/windows.yml").read_bytes().replace(b"\r\n", b"")
    project.live().failed()
    for role, opening in openings.items():
        brief = project.calls(role)[1]["brief"]
        assert opening in brief and brief.count('"README.md"') == 1


def test_a_later_run_adds_only_its_new_evidence(project):
    project.blueprint(stage("a", owns=["a"], retries=0))
    project.script({"a": [TRESPASS, {"write": TRESPASS["write"] | {"setup.py": "x"}}]})
    for _ in range(2):
        project.live().failed()
        adopt(project)
    card = project.read("specs/roles/coder.yaml")
    assert [card.count(it) for it in ("README.md", "setup.py", "Lessons from")] == [1, 1, 1]


def test_a_run_with_no_failures_says_so(project):
    project.blueprint(stage("a", owns=["a"]))
    project.script({"a": writes("a")})
    project.live().passed()
    assert "no failures" in project.run("skill-candidates", "list").expect(0).out
    assert export(project).expect(0).json["output"] is None
    assert not (project.folder / "lessons.patch").exists()


def test_export_refuses_to_write_over_a_card_or_to_guess_a_missing_one(project):
    project.blueprint(stage("a", owns=["a"], retries=0))
    project.script({"a": TRESPASS})
    project.live().failed()
    assert "spec" in project.run("skill-candidates", "export", "-o", "specs/roles/coder.yaml").refused()
    (project.root / "specs/roles/coder.yaml").unlink()
    assert "`coder` is missing" in export(project).refused()


def test_git_takes_the_patch_of_a_crlf_card_whatever_it_does_to_line_endings(project):
    card = "function: worker\r\nprompt: |\r\n  Write.\r\nowns: [a]\r\n"
    project.spec("roles", "coder", card)
    project.blueprint(stage("a", retries=0))
    project.script({"a": TRESPASS})
    project.live().failed()
    for autocrlf in ("true", "input", "false"):
        project.git("config", "core.autocrlf", autocrlf)
        project.spec("roles", "coder", card)
        adopt(project)
        assert '"README.md"' in project.read("specs/roles/coder.yaml")
