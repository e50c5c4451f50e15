import os

import pytest

pytest.register_assert_rewrite("scratch")
# The tests' agents are scripted, so the suite may run on a machine that has no sandbox.
os.environ["ORCHESTRATE_ALLOW_UNCONFINED"] = "1"


@pytest.fixture
def project(tmp_path):
    from scratch import Project

    project = Project(tmp_path)
    yield project
    project.close()
