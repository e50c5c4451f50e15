import pytest
from forking import project as project
from pseudo_terminal import Terminal


@pytest.fixture
def terminal(project):
    opened = []

    def open_terminal(*args, **options):
        if args[0] == "flow":
            project.run(
                "flow"
            )  # It leaves the plan in the cache, so this process need not load the compiler.
        opened.append(Terminal(project, *args, **options))
        return opened[-1]

    yield open_terminal
    for it in opened:
        it.close()
