"""The page generator, and the recipe that trains the shipped models from it."""

import os
from importlib.util import find_spec

# Set before Ultralytics or the Hugging Face client can be imported: both read these once.
os.environ["YOLO_OFFLINE"] = "true"
os.environ["YOLO_AUTOINSTALL"] = "false"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


def missing_extra() -> str | None:
    """The end of a sentence that says what to install, if anything."""
    if all(map(find_spec, ("torch", "timm", "ultralytics", "onnx", "onnxslim"))):
        return None
    return 'needs the train extra. In sherdlab\'s folder, with its environment active, run: pip install ".[train]"'
