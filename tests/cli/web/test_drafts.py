"""Checking and saving a team from the page."""

OURS = "# Ours.\r\ngoal: Old  # why\r\nworkspace:\r\n  copy: [.env.test]\r\n"


def edited(draft, name=None, **keys):
    return draft | {"name": name or draft["name"], "team": draft["team"] | keys}


def test_a_draft_is_linted_and_previewed_without_being_written(project, serve):
    project.spec("tools", "ours", {"description": "Our own.", "mcp": {"command": ["server"]}})
    server, before = serve(live=False), project.fingerprint()
    options = server.api("setup-options")
    assert {"ours", "files"} <= {it["name"] for it in options["tools"]} and not options["live"]
    for team in options["teams"]:
        review = server.api("preview", edited(server.api(f"presets/{team['name']}"), "mine"))
        assert review["findings"] == [] and (review["preview"] or review["inputs"]), team

    review = server.api("preview", edited(server.api("presets/default"), "mine", acceptance=["tets"]))
    (finding,) = review["findings"]
    assert (finding["file"], finding["rule"]) == ("specs/teams/mine.yaml", "unknown-gate")
    assert project.fingerprint() == before


def test_saving_never_costs_a_file_its_text(project, serve):
    project.spec("teams", "ours", OURS)
    server, path = serve(live=False), project.root / "specs/teams/ours.yaml"
    assert "is there already" in server.refused("save", edited(server.api("presets/default"), "ours"))
    assert "cannot name a team" in server.refused("save", edited(server.api("presets/default"), "../ours"))

    saved = server.api("save", edited(server.api("presets/ours"), goal="New"))
    assert path.read_bytes() == OURS.replace("Old", "New").encode()

    path.write_text("goal: Someone else's\n")
    assert "has changed since" in server.refused("save", edited(saved, goal="Newer"))
    assert path.read_text() == "goal: Someone else's\n"
