"""Label Studio's own command, with our guard, in a process that does not outlive its parent."""

import json
import os
import sys
import threading
import time

import psutil
from django.conf import settings
from label_studio import server

from ml_backend.embedded.settings import ENVIRONMENT


def _end_with(parent: psutil.Process) -> None:
    try:
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.3)
    finally:
        os._exit(0)


if parent := os.environ.get("SHERDLAB_PARENT"):
    threading.Thread(target=_end_with, args=(psutil.Process(int(parent)),), daemon=True).start()
os.environ.update({**ENVIRONMENT, **os.environ})
# Its settings read themselves while they load, so they cannot be imported into a module of ours.
sys.path.insert(0, server.LS_PATH)
os.environ["DJANGO_SETTINGS_MODULE"] = "label_studio.core.settings.label_studio"
settings.MIDDLEWARE.insert(0, "ml_backend.embedded.guard.guard")
settings.MIDDLEWARE.append("ml_backend.embedded.roles.roles")
if settings.DJANGO_DB == "sqlite":
    # By default a transaction that reads and then writes fails at once if another is writing,
    # and Label Studio's retry then drops predictions and annotations without an error.
    settings.DATABASES["default"]["OPTIONS"] = {"transaction_mode": "IMMEDIATE", "timeout": 60}
else:
    settings.DATABASES["default"]["OPTIONS"] = json.loads(os.environ.get("LABEL_STUDIO_POSTGRE_OPTIONS", "{}"))
server.main()
