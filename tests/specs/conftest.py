from contextlib import closing

import pytest
from forking import ForkingProject


@pytest.fixture
def project(tmp_path):
    with closing(ForkingProject(tmp_path)) as project:
        project.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # Ours would double the time of a gate's pytest.
        yield project
