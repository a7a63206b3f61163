import os
from pathlib import Path

import pytest

# Before boto3, Ultralytics or ONNX Runtime can be imported.
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    ORT_DISABLE_TELEMETRY="1",
    YOLO_OFFLINE="true",
    YOLO_AUTOINSTALL="false",
)
for name in ("LABEL_STUDIO_URL", "LABEL_STUDIO_API_KEY", "SHERDLAB_BACKEND_USER", "SHERDLAB_BACKEND_PASSWORD"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def demo_book(tmp_path_factory):
    """Three plates, of 9, 10 and 9 drawings, and a page of text."""
    from training.generator.book import ensure_demo_book

    return ensure_demo_book(tmp_path_factory.mktemp("book") / "demo-book.pdf")


@pytest.fixture(scope="session")
def plate(demo_book):
    """The demo book's first plate in grey, at 100 dpi: three rows of three vessels, the fifth mirrored."""
    import numpy as np
    import pymupdf

    with pymupdf.open(demo_book) as book:
        pixmap = book[0].get_pixmap(dpi=100, colorspace=pymupdf.csGRAY)
    return np.frombuffer(pixmap.samples, np.uint8).reshape(pixmap.height, pixmap.width)


@pytest.fixture(scope="session")
def finder():
    from sherdlab_core.profiles import load_profile
    from sherdlab_core.vision.finder import Finder
    from sherdlab_core.vision.tuning import Tuning

    return Finder(load_profile(), Tuning())


@pytest.fixture
def workspace(tmp_path):
    from sherdlab_core.workspace import Workspace

    return Workspace(tmp_path / "workspace", create=True)


@pytest.fixture(scope="session")
def real_data():
    if "SHERDLAB_DATA" not in os.environ:
        pytest.skip("SHERDLAB_DATA does not name the folder of real plates")
    return Path(os.environ["SHERDLAB_DATA"])
