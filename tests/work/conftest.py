import pytest
from forking import project as project
from sites import place as place


@pytest.fixture(autouse=True)
def without_plugins(request):
    """Loading this environment's plugins is most of what a gate's pytest costs."""
    if "place" in request.fixturenames:
        request.getfixturevalue("place").setenv(PYTEST_DISABLE_PLUGIN_AUTOLOAD=1)
