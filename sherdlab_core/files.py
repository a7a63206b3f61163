"""Writing files so that a crash leaves the old one or the new one, never half of either."""

import uuid
from pathlib import Path

import cv2
import numpy as np

from sherdlab_core.arrays import Pixels


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


# OpenCV codes bytes here and Python opens the file, since OpenCV cannot open every path on Windows.
def encoded(pixels: Pixels, suffix: str = ".png") -> bytes:
    ordered = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(suffix, ordered)[1].tobytes()


def decoded(content: bytes) -> Pixels:
    pixels = np.asarray(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED))
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB) if pixels.ndim == 3 else pixels
