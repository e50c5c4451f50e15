"""Tasks that add dependencies, under default settings. `npm` is a script whose lock file lists them."""

import json

import pytest
from scenes import BUILD, PLAN, item, plans, stage, writes

NPM = """
wanted() { cat package.json */package.json | grep -o 'dep-[a-z]*' | sort -u; }
case $1 in
  ci) test "$(wanted)" = "$(grep dep- package-lock.json)" ;;
  install) wanted | grep -q dep-unknown && { echo no such package; exit 1; }
    kept=$(grep -v dep- package-lock.json); { echo "$kept"; wanted; } > package-lock.json ;;
esac
"""
LOCK = "package-lock.json"


def manifest(*names, **keys):
    return json.dumps({"dependencies": {f"dep-{name}": "1" for name in names}} | keys)


def installs(folder, name, **turn):
    files = [f"{folder}/package.json", LOCK]
    return writes(files[0], manifest(name), sh="npm install", handoff={"files": files}, **turn)


@pytest.fixture
def monorepo(project):
    project.program("npm", NPM)
    for path in ("package.json", "a/package.json", "b/package.json"):
        project.write(path, manifest())
    project.write(LOCK, "pins\n")
    project.blueprint(PLAN, BUILD | {"gates": [{"run": "true"}]})
    return project


def locked(project, ended):
    return project.show(ended, LOCK).split()


def test_two_tasks_each_install_a_dependency_side_by_side(monorepo):
    turns = {f"build/{it}": installs(it, it, after=["build/a", "build/b"]) for it in "ab"}
    monorepo.script({"plan": plans(item("a", "a/"), item("b", "b/")), **turns})
    ended = monorepo.live().passed()
    assert locked(monorepo, ended) == ["pins", "dep-a", "dep-b"]
    assert not ended.categories("build/a") + ended.categories("build/b")


def test_an_agent_without_a_network_only_edits_the_manifest(monorepo):
    monorepo.script({"plan": plans(item("a", "a/")), "build/a": writes("a/package.json", manifest("a"))})
    assert locked(monorepo, monorepo.live().passed()) == ["pins", "dep-a"]
    assert "2 files changed" in monorepo.run("report").out
    assert all(LOCK in call["brief"] for call in monorepo.calls())


def test_tasks_take_turns_on_a_manifest_that_none_reserved(monorepo):
    def adds(name):
        edit = f"""sed -i.bak 's/"dependencies": {{/&"dep-{name}": "1", /; s/, }}/}}/' package.json"""
        everyone = [f"build/{it}" for it in "abc"]
        return {"sh": f"{edit}; rm *.bak", "after": everyone, "handoff": {"files": ["package.json"]}}

    monorepo.blueprint(PLAN, BUILD | {"retries": 1, "gates": [{"run": "sleep 0.2"}]})
    monorepo.script(
        {"plan": plans(*(item(it, f"{it}/") for it in "abc")), **{f"build/{it}": adds(it) for it in "abc"}}
    )
    assert locked(monorepo, monorepo.live().passed()) == ["pins", "dep-a", "dep-b", "dep-c"]


def test_an_upgrade_in_the_lock_file_alone_survives_anothers_dependency(monorepo):
    monorepo.script(
        {
            "plan": plans(item("up", LOCK), item("a", "a/"), item("later", "c", needs=["a"])),
            "build/up": writes(LOCK, "upgraded\n", after=["build/later"]),
            "build/a": installs("a", "a", after=["build/up"]),
            "build/later": writes("c"),
        }
    )
    assert locked(monorepo, monorepo.live().passed()) == ["upgraded", "dep-a"]


def test_a_task_cannot_write_a_lock_file_that_it_does_not_own(monorepo):
    monorepo.blueprint(stage("a", owns=["a/"]))
    forged = {LOCK: "forged\ndep-a\n"}
    monorepo.script({"a": [{"write": forged}, {"write": forged | {"a/package.json": manifest("a")}}]})
    ended = monorepo.live().passed()
    assert ended.categories("a") == ["ownership"] and locked(monorepo, ended) == ["pins", "dep-a"]


def test_a_dependency_that_cannot_be_resolved_goes_back_with_the_reason(monorepo):
    monorepo.blueprint(stage("a", owns=["a/"]))
    monorepo.script({"a": [writes("a/package.json", manifest(name)) for name in ("unknown", "a")]})
    assert locked(monorepo, monorepo.live().passed()) == ["pins", "dep-a"]
    assert "no such package" in monorepo.calls("a")[1]["brief"]


@pytest.mark.parametrize(
    ("workspace", "text"), [({}, manifest(scripts={"go": "true"})), ({"setup": "true"}, manifest("a"))]
)
def test_the_installer_is_not_run_for_a_script_or_where_setup_does_without_it(monorepo, workspace, text):
    monorepo.program("npm", 'test "$1" = ci')
    monorepo.spec("teams", "default", {"workspace": workspace})
    monorepo.blueprint(stage("a", retries=0))
    monorepo.script({"a": writes("a/package.json", text)})
    assert monorepo.landed(monorepo.live().passed()) == {"a/package.json"}
