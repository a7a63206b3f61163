import shutil

import psutil
import pytest

from tests.support import annotating


@pytest.fixture(scope="session")
def started_once(tmp_path_factory):
    """The first start is the slow one, so every test begins from a copy of its result."""
    folder = tmp_path_factory.mktemp("first") / "demo"
    with annotating(folder, command="demo") as studio:
        children = psutil.Process(studio.process.pid).children()
    assert studio.process.returncode == 0
    assert children
    assert not any(child.is_running() for child in children)
    return folder


@pytest.fixture
def folder(started_once, tmp_path):
    """Also shows that a workspace can be moved."""
    return shutil.copytree(started_once, tmp_path / "moved é")
