"""`s3://` where a path goes, on a real S3 server, and the same run on Dask workers."""

import io
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from distributed import Client
from flask import Flask

import sherdlab
from converters.buckets import BucketPath
from converters.sources import find_files
from ml_backend.server import serving
from sherdlab.workflows.ingest.jobs import LookAt
from sherdlab_core.vision.model import SHIPPED
from tests.servers import image_file
from tests.support import eventually, free_port, rows_of, sherdlab_command
from training.generator.captioned import as_scan, captioned_book
from training.generator.chance import Chance
from training.generator.languages import LANGUAGES

ODD = "Rossi é +%20#?/Tav. 1 & 2.PNG"


def content(bucket, key):
    return bucket.Object(key).get()["Body"].read()


def keys(bucket, prefix):
    return sorted(entry.key.removeprefix(prefix) for entry in bucket.objects.filter(Prefix=prefix))


@pytest.fixture(scope="module")
def shelf(tmp_path_factory, demo_book, plate):
    """A library on a disk, with its local run beside it."""
    folder = tmp_path_factory.mktemp("shelf") / "library"
    (folder / ODD).parent.mkdir(parents=True)
    (folder / ODD).write_bytes(image_file(plate))
    (folder / "empty.pdf").touch()
    shutil.copy(demo_book, folder / "book.pdf")
    shutil.copy(demo_book, folder / "copy.pdf")
    sherdlab.run(folder, folder.with_name("out"))
    return folder


@pytest.fixture
def library(bucket, shelf):
    for file in filter(os.path.isfile, shelf.rglob("*")):
        bucket.put_object(Key=file.relative_to(shelf).as_posix(), Body=file.read_bytes())
    return f"s3://{bucket.name}/"


def test_a_run_in_a_bucket_equals_a_local_one_and_resumes_on_another_machine(
    bucket, library, shelf, tmp_path, monkeypatch
):
    done = sherdlab_command("run", library, "--out", f"{library}out")

    assert done.returncode == 1
    assert f"Skipped {library}empty.pdf: the file is empty" in done.stderr
    assert f"37 drawings from 5 pages to {library}out" in done.stdout
    local = shelf.with_name("out")
    for name in ("catalogue.csv", "coco.json", f"crops/{rows_of(local)[0]['id']}.png"):
        assert content(bucket, f"out/{name}") == (local / name).read_bytes()
    workspace = done.stdout.rpartition("--workspace ")[2].strip()
    table = f"id,fabric\n{rows_of(local)[0]['id']},coarse\n"
    bucket.put_object(Key="tables/a b.csv", Body=table.encode())
    assert len(sherdlab.import_table(f"{library}tables/a b.csv", workspace).changes) == 1
    sherdlab.status(workspace, f"{library}reports/status.html")
    assert bucket.Object("reports/status.html").content_type == "text/html"
    for key in keys(bucket, "out/crops/")[10:]:  # too few for UMAP, which is slow to start
        bucket.Object(f"out/crops/{key}").delete()
    assert str(sherdlab.similar(f"{library}out", f"{library}parallels").atlas) == f"{library}parallels/atlas.html"
    assert b"<html" in content(bucket, "parallels/atlas.html")

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr(LookAt, "run", None)
    bucket.put_object(Key="out/catalogue.csv", Body=b"edited by hand")
    bucket.put_object(Key="out/crops/mine.txt", Body=b"mine")
    report = sherdlab.run(library, f"{library}out/", pages="1")

    assert (report.pages, list(map(str, report.kept))) == (2, [f"{library}out/catalogue.kept-1.csv"])
    assert content(bucket, "out/catalogue.kept-1.csv") == b"edited by hand"
    first = [row for row in rows_of(local) if row["page"] == "1"]
    assert keys(bucket, "out/crops/") == sorted([*(f"{row['id']}.png" for row in first), "mine.txt"])


def test_a_listing_is_paged_and_leaves_out_our_own_files(bucket, monkeypatch):
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "3")
    wanted = ["lib//twice.png", "lib/a/1.png", "lib/a b.pdf", "lib/z/up.tif", "lib/ü\\back.jpg"]
    others = ["lib/.hidden/a.png", "lib/folder.png/", "lib/notes.txt", "library/a.png", "lib/crops/a.png"]
    for key in (*wanted, *others, "lib/out/.sherdlab-export.json", "lib/out/crops/a.png"):
        bucket.put_object(Key=key, Body=b"")
    bucket.put_object(Key="lib/.sherdlab-export.json", Body=json.dumps({"crops/a.png": "export"}).encode())
    assert bucket.meta.client.list_objects_v2(Bucket=bucket.name)["IsTruncated"]

    assert [file.key for file in find_files([f"s3://{bucket.name}/lib"])] == wanted
    assert [file.key for file in find_files([f"s3://{bucket.name}/lib/a b.pdf"])] == ["lib/a b.pdf"]


def test_an_export_into_the_folder_of_its_sources_is_no_source(plate, tmp_path):
    (tmp_path / "plate.png").write_bytes(image_file(plate))
    sherdlab.run(tmp_path, tmp_path)

    assert list(find_files([tmp_path])) == [tmp_path / "plate.png"]


def test_a_store_that_is_busy_for_a_moment_is_asked_again(monkeypatch):
    store, answers = Flask("store"), iter([503, 500])
    store.add_url_rule("/<path:key>", "any", lambda key: ("", next(answers, 200), {"ETag": '"1"'}), methods=["PUT"])

    with serving(store, "127.0.0.1", 0) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        BucketPath("scans", "a").write(io.BytesIO(b"a"))

    assert next(answers, None) is None


def test_what_is_wrong_with_a_bucket_is_said_before_any_work(bucket, demo_book, tmp_path, monkeypatch):
    def refusal(*arguments, **options):
        with pytest.raises(sherdlab.SherdlabError) as error:
            sherdlab.run(*arguments, **options)
        return str(error.value)

    monkeypatch.chdir(tmp_path)
    assert "no such bucket" in refusal(demo_book, "s3://absent/out")
    assert "no such object" in refusal(f"s3://{bucket.name}/absent", "out")
    with pytest.raises(sherdlab.SherdlabError, match="cannot lie in a bucket"):
        sherdlab.export(f"s3://{bucket.name}/workspace", "out")
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "1s")
    unreachable = sherdlab_command("run", demo_book, "--scheduler", f"tcp://127.0.0.1:{free_port()}")
    assert (unreachable.returncode, "No Dask scheduler answers" in unreachable.stderr) == (2, True)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    assert "does not answer" in refusal("s3://scans/", "out")
    assert not list(tmp_path.iterdir())


@pytest.fixture
def cluster(bucket, tmp_path):
    """A scheduler and two workers, each a process with a folder of its own."""
    address = f"tcp://127.0.0.1:{free_port()}"
    lines = [["scheduler", "--host", address]]
    lines += [["worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny"]] * 2
    with ExitStack() as stack:
        processes = []
        for number, line in enumerate(lines):
            (home := tmp_path / f"machine-{number}").mkdir()
            own = dict.fromkeys(("HOME", "TMPDIR", "XDG_DATA_HOME", "XDG_CACHE_HOME"), str(home))
            command = [sys.executable, "-m", "dask", *line, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen(command, cwd=home, env=os.environ | own, stderr=subprocess.DEVNULL)
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        client = stack.enter_context(Client(address, timeout=180, set_as_default=False))
        client.wait_for_workers(2)
        yield address, client, processes[1:]


def test_a_cluster_that_loses_a_worker_gives_the_rows_of_a_local_run(
    bucket, library, shelf, cluster, tmp_path, monkeypatch
):
    address, client, workers = cluster
    scan, chance = tmp_path / "scan.pdf", Chance(1)
    scan.write_bytes(as_scan(chance, captioned_book(chance, LANGUAGES["English"], "catalogue", 1)[0]))
    bucket.put_object(Key="scan.pdf", Body=scan.read_bytes())
    sherdlab.run([shelf, scan], shutil.copytree(shelf.with_name("out"), tmp_path / "local"))
    # Weights that the workers have no way to read, and a client that cannot do the work itself.
    model = shutil.copytree(SHIPPED / "pottery", tmp_path / "model")
    monkeypatch.setattr(LookAt, "run", None)

    with ThreadPoolExecutor(1) as background:
        run = background.submit(sherdlab.run, library, f"{library}out", scheduler=address, model=model)
        eventually(lambda: run.done() or (keys(bucket, "out/.sherdlab/pages/") and all(client.processing().values())))
        assert not run.done(), run.result()
        shutil.rmtree(model)
        workers[0].kill()
        report = run.result()

    assert [entry.name for entry in report.skipped] == [f"{library}empty.pdf"]
    assert keys(bucket, "out/.sherdlab/texts/")
    for name in ("catalogue.csv", "coco.json"):
        assert content(bucket, f"out/{name}") == (tmp_path / "local" / name).read_bytes()
