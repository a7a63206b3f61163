"""What a page costs on a cluster, from and into a bucket: python -m benchmarks.library DATA"""

import logging
import os
import sys
import tempfile
import time
from pathlib import Path

import boto3
import psutil
from distributed import LocalCluster
from moto.server import ThreadedMotoServer

import sherdlab
from converters.buckets import BucketPath
from training.generator.captioned import as_scan, captioned_book
from training.generator.chance import Chance
from training.generator.languages import LANGUAGES


def books(data: Path) -> dict[str, list[bytes]]:
    chance = Chance(0)
    mixed = [captioned_book(chance, LANGUAGES["English"], "facing page", plates=6)[0] for _ in range(3)]
    return {
        "warming up": [mixed[0]],
        "real plates, live text": [(data / "book/book.pdf").read_bytes()],
        "real plates, scanned": [(data / "book/book_scan.pdf").read_bytes()],
        "half plates and half text, live": mixed[1:],
        "half plates and half text, scanned": [as_scan(chance, mixed[0])],
    }


def _cpu_s() -> tuple[float, float]:
    """Of the workers, and of this process, which also holds the scheduler and the store."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children()), time.process_time()


def main(data: Path, scratch: str) -> None:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    store = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    store.start()
    os.environ.update(AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test", AWS_EC2_METADATA_DISABLED="true")
    os.environ.update(AWS_ENDPOINT_URL=f"http://127.0.0.1:{store.get_host_and_port()[1]}", XDG_DATA_HOME=scratch)
    bucket = boto3.resource("s3", region_name="us-east-1").create_bucket(Bucket="library")
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        for name, files in books(data).items():
            for number, content in enumerate(files):
                bucket.put_object(Key=f"{name}/{number}.pdf", Body=content)
            before, start, out = _cpu_s(), time.monotonic(), BucketPath("library", f"{name}/out")
            pages = sherdlab.run(f"s3://library/{name}", str(out), scheduler=cluster.scheduler_address).pages
            workers_s, head_s = ((now - then) / pages for now, then in zip(_cpu_s(), before, strict=True))
            wall_s, sizes = (
                (time.monotonic() - start) / pages,
                [o.size for o in bucket.objects.filter(Prefix=out.prefix)],
            )
            print(f"{name}, {pages} pages, for each: workers {workers_s:.2f} and head {head_s:.2f} CPU s, ", end="")
            print(f"{wall_s:.2f} s in all, {sum(sizes) / pages / 1e6:.2f} MB in {len(sizes) / pages:.1f} objects")
    store.stop()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), folder)
