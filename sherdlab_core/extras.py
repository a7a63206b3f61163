"""The parts of sherdlab that are installed only on request."""

from importlib.util import find_spec

from sherdlab_core.errors import SherdlabError

_MODULES = {
    "train": ("torch", "timm", "ultralytics", "onnx", "onnxslim"),
    "analysis": ("sklearn", "umap", "prince", "networkx", "plotly", "trimesh"),
    "survey": ("rasterio", "pyogrio", "shapely"),
    "cluster": ("distributed",),
    "label-studio-ml": ("label_studio_ml",),
}


def missing_extra(extra: str) -> str | None:
    """The end of a sentence that says what to install, if anything."""
    if all(map(find_spec, _MODULES[extra])):
        return None
    with_pip = f'with its environment active, run: pip install ".[{extra}]"'
    with_start = "" if extra == "label-studio-ml" else f"run: python start.py install {extra}. Or, "
    return f"needs the {extra} extra. In sherdlab's folder, {with_start}{with_pip}"


def require_extra(extra: str, job: str) -> None:
    if remedy := missing_extra(extra):
        raise SherdlabError(f"{job} {remedy}")
