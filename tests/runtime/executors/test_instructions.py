from sites import write

from teamwright.runtime.executors.instructions import instructions


def test_imports_are_followed_once_and_never_out_of_the_checkout(place):
    write(place.user, {"secret": "far-text"})
    imports = f"@AGENTS.md, @docs/style.md, @link, @../../user/secret and @{place.user}/secret"
    write(
        place.folder, {"CLAUDE.md": imports, "AGENTS.md": "rule-1", "docs/style.md": "rule-2 @../CLAUDE.md"}
    )
    (place.folder / "link").symlink_to(place.user / "secret")
    text = instructions(place.folder)
    assert (text.count("rule-1"), text.count("rule-2"), text.count("far-text")) == (1, 1, 0)
