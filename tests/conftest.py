import os
import uuid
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
for name in list(os.environ):
    if name.startswith(("LABEL_STUDIO_", "SHERDLAB_", "AWS_ENDPOINT", "AWS_PROFILE")) and name != "SHERDLAB_DATA":
        del os.environ[name]


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def _s3_server():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def bucket(_s3_server, monkeypatch):
    """An empty bucket on a real S3 server, which commands started from the test use too."""
    import boto3

    monkeypatch.setenv("AWS_ENDPOINT_URL", _s3_server)
    return boto3.Session().resource("s3").create_bucket(Bucket=f"library-{uuid.uuid4().hex[:8]}")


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
