"""A Label Studio that sherdlab has not started."""

import io
import json
import os
import shutil
import subprocess
import sys
from functools import cached_property

from PIL import Image

from ml_backend.client import Studio
from ml_backend.embedded.settings import ENVIRONMENT
from tests.support import eventually, free_port, logged_in, tasks_in

# Nothing in it is called as we call it.
THEIR_CONFIG = """<View>
  <Text name="shelf" value="$shelfmark"/>
  <Image name="scan" value="$picture"/>
  <PolygonLabels name="type" toName="scan"><Label value="Pottery"/><Label value="Stamp"/></PolygonLabels>
  <Choices name="state" toName="scan" perRegion="true">
    <Choice value="Whole" predicted_values="ENT"/><Choice value="frag"/>
  </Choices>
  <Choices name="side" toName="scan" perRegion="true"><Choice value="Left"/><Choice value="Right"/></Choices>
  <TextArea name="item" toName="scan" perRegion="true"/>
  <TextArea name="fabric" toName="scan" perRegion="true"/>
  <RectangleLabels name="text" toName="scan"><Label value="Caption"/></RectangleLabels>
</View>"""


def image_file(pixels, form="PNG", turned=False):
    """`turned` stores it on its side, with the EXIF tag that sets it upright."""
    image, file = Image.fromarray(pixels), io.BytesIO()
    exif = image.getexif()
    if turned:
        image, exif[0x0112] = image.transpose(Image.Transpose.ROTATE_90), 6
    image.save(file, form, exif=exif, quality=95)
    return file.getvalue()


class StockStudio:
    def __init__(self, started_workspace, folder):
        """It borrows the workspace's database, only to spare the migrations."""
        shutil.copy(started_workspace / "label-studio/label_studio.sqlite3", folder)
        self.account = json.loads((started_workspace / "label-studio/account.json").read_text())
        self.folder, self.port, self._process = folder, free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = Studio(self.url, self.account["token"])

    def start(self):
        if self._process:
            return
        settings = {"BASE_DATA_DIR": self.folder, "USERNAME": self.account["email"], "PASSWORD": "unused"}
        settings |= {"LOCAL_FILES_SERVING_ENABLED": "true", "LOCAL_FILES_DOCUMENT_ROOT": self.folder / "files"}
        line = [sys.executable, "-c", "from label_studio.server import main; main()", "start", "--no-browser"]
        with (self.folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                [*line, "--internal-host", "127.0.0.1", "--port", str(self.port)],
                env=os.environ | ENVIRONMENT | {f"LABEL_STUDIO_{name}": str(value) for name, value in settings.items()},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        eventually(self.api.is_up)

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None

    @cached_property
    def personal_token(self):
        with logged_in(self.url, self.account["email"], self.account["password"]) as session:
            return session.post(f"{self.url}/api/token/").json()["token"]

    def new_project(self, config=THEIR_CONFIG, **settings):
        return self.api.post("/api/projects/", {"title": "The museum's", "label_config": config, **settings})["id"]

    def add_task(self, project, picture):
        return self.api.post("/api/tasks/", {"project": project, "data": {"picture": picture, "shelfmark": "A 1"}})[
            "id"
        ]

    def upload(self, name, content):
        """Returns the file's URL."""
        path = "/api/projects/1/import?commit_to_project=false"
        (upload,) = self.api.request("POST", path, files={"file": (name, content)}).json()["file_upload_ids"]
        return f"/data/{self.api.get(f'/api/import/file-upload/{upload}')['file']}"

    def local_file(self, project, name, content):
        shelf = self.folder / "files" / str(project)
        shelf.mkdir(parents=True)
        (shelf / name).write_bytes(content)
        self.api.post("/api/storages/localfiles/", {"project": project, "title": "Shelf", "path": str(shelf)})
        return f"/data/local-files/?d={project}/{name}"

    def in_bucket(self, project, bucket, key, content, presign=True):
        bucket.put_object(Key=key, Body=content)
        storage = {"bucket": bucket.name, "s3_endpoint": os.environ["AWS_ENDPOINT_URL"], "presign": presign}
        self.api.post("/api/storages/s3/", {"project": project, "title": "Scans", **storage})
        return f"s3://{bucket.name}/{key}"

    def tasks(self, project):
        return tasks_in(self.api, project)

    def submit(self, task, result=None):
        result = task["predictions"][-1]["result"] if result is None else result
        return self.api.post(f"/api/tasks/{task['id']}/annotations/", {"result": result})

    def retrieve_predictions(self, project):
        """As the button of that name does."""
        self.api.post(f"/api/dm/actions?id=retrieve_tasks_predictions&project={project}", {})
