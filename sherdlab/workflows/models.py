"""From the name that a user gives a network to a model folder that can be served."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path

import training as training  # turns off the Hub client's telemetry
from converters.sources import source_id
from sherdlab.workflows.progress import progress_bar
from sherdlab_core.errors import SherdlabError
from sherdlab_core.extras import require_extra
from sherdlab_core.vision.model import Model

Network = Literal["detector", "classifier"]
HUB = "hf://"
_LENS_FILES = {"detector": "BasicModelv8_v01.pt", "classifier": "model_classifier.pth"}


def lasting_name(name: str | Path) -> str:
    """A name that means the same in any folder."""
    if str(name).startswith(HUB) or (Model.exists(name) and not Model.exists(Path(name).absolute())):
        return str(name)
    if not Path(name).exists():
        raise SherdlabError(f"There is no model {name}. Give a folder, a weights file, or {HUB}owner/repository/file.")
    return str(Path(name).resolve())


def _downloaded(name: str, network: Network) -> Path:
    require_extra("train", f"The first use of {name}")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    parts = name.removeprefix(HUB).strip("/").split("/")
    repository, file = "/".join(parts[:2]), "/".join(parts[2:]) or _LENS_FILES[network]
    try:
        # A copy from last time is used without asking the Hub, so that one workspace keeps one model.
        cached = try_to_load_from_cache(repository, file)
        return Path(cached if isinstance(cached, str) else hf_hub_download(repository, file))
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise SherdlabError(f"Cannot fetch {file} from {repository} on Hugging Face: {cause}") from error


def model_with(network: Network, name: str) -> Model:
    """Other people's weights are converted once, and kept in the user's cache folder."""
    file = _downloaded(name, network) if name.startswith(HUB) else Path(name)
    if Model.exists(name) or not file.is_file():
        return Model.named(name)
    with file.open("rb") as content:
        version = f"{network}-{source_id(content)}"
    folder = user_cache_path("sherdlab", ensure_exists=True) / version
    if not Model.exists(folder):
        require_extra("train", f"The first use of {name}")
        with progress_bar(f"Converting {file.name}", None), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            from training import borrowing

            borrow = borrowing.borrow_detector if network == "detector" else borrowing.borrow_classifier
            (Path(scratch) / version).mkdir()
            borrow(file, version, Path(scratch) / version).save_facts()
            with suppress(OSError):  # another command got there first
                (Path(scratch) / version).rename(folder)
    return Model.named(folder)
