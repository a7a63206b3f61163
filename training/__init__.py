"""The page generator, and the recipe that trains the shipped models from it."""

import os

# Set before Ultralytics or the Hugging Face client can be imported: both read these once.
os.environ["YOLO_OFFLINE"] = "true"
os.environ["YOLO_AUTOINSTALL"] = "false"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
