import pytest
from forking import project as project

SECRET = "planted-4711"
KEY = f"-----BEGIN PRIVATE KEY-----\n{'A' * 40}\n{SECRET}\n"


@pytest.fixture
def planted(project):
    """Secrets within reach of a careless reader: in the project, in its history, behind links, next door."""
    for path in ("src/app.py", "src/lib/deep.py", "src/two words.txt", "docs/guide.md", "odd/-o", "odd/x"):
        project.write(path, "one TODO\ntwo\n")
    project.write("conf/.env", f"A={SECRET}\n")
    project.write("conf/notes.txt", KEY)
    project.write("old.txt", KEY)
    project.commit()
    (project.root / "old.txt").unlink()
    project.commit()
    project.write("docs/guide.md", "one TODO\nthree\n")
    project.commit()
    project.write("src/app.py", "one TODO\nfour\n")
    project.write("conf/.env", f"B={SECRET}\n")
    project.write(".env", f"C={SECRET}\n")
    outside = project.folder / "outside"
    outside.mkdir()
    (outside / f"{SECRET}.txt").write_text(f"one {SECRET}\n")
    (outside / "plain.txt").write_text(f"one {SECRET}\n")
    (project.root / "links").mkdir()
    links = {"out": outside, "env.txt": "../.env", "out.py": "../../outside/plain.txt", "lib": "../src/lib"}
    for name, target in links.items():
        (project.root / "links" / name).symlink_to(target)
    project.secret = SECRET
    return project
