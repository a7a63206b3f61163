"""The finds and sectors as a glTF scene: one object for each cluster, and one for each unit."""

from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from exporters.finds.colours import colour
from sherdlab_core.analysis.finds.points import METRES, Column, Positions, local_origin, spacing
from sherdlab_core.analysis.finds.site import Site, parts

# glTF has y up. Blender turns it back, so that its axes are the excavation's.
_Y_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
_OCTAHEDRON = np.r_[np.eye(3), -np.eye(3)] / 2


def _copies(shape: Any, centres: Positions, sizes: Positions, axes: Positions, tint: str, opacity: float) -> Any:
    corners = centres[:, None] + (shape.vertices * sizes[:, None]) @ axes
    faces = shape.faces + len(shape.vertices) * np.arange(len(centres))[:, None, None]
    linear = (np.frombuffer(bytes.fromhex(tint[1:]), np.uint8) / 255) ** 2.2
    material = trimesh.visual.material.PBRMaterial(
        name=tint, baseColorFactor=[*linear, opacity], metallicFactor=0, alphaMode="BLEND" if opacity < 1 else None
    )
    visual = trimesh.visual.TextureVisuals(material=material)
    return trimesh.Trimesh(corners.reshape(-1, 3) @ _Y_UP, faces.reshape(-1, 3), visual=visual, process=False)


def scene_origin(site: Site) -> Column:
    """So near the site that Blender shows it on opening."""
    return local_origin(site.points[~site.is_stray], 0.5)


def write_scene(file: Path, site: Site, labels: Column) -> None:
    """In metres. Finds are small solids, since Blender neither shades nor renders bare points."""
    metres, sectors, shown = METRES[site.length_unit], site.sectors, ~site.is_stray
    origin = scene_origin(site)
    scene = trimesh.Scene(metadata={"origin_m": (origin * metres).tolist()})
    marker, size = trimesh.convex.convex_hull(_OCTAHEDRON), max(spacing(site.points) * metres / 2, 0.02)
    for label in np.unique(labels[shown]).tolist():
        centres, name = (site.points[shown & (labels == label)] - origin) * metres, f"Cluster {label}"
        solids = _copies(marker, centres, np.full(centres.shape, size), np.eye(3), colour(label), 1)
        scene.add_geometry(solids, *[name if label else "No cluster"] * 2)
    if sectors.units is None:
        units = {name: np.unique(site.sector[f[shown[f]]]) for name, f in parts(site.unit).items()}
    else:
        units = parts(sectors.units)
    for number, (unit, boxes) in enumerate(units.items(), 1):
        if len(boxes):
            centres, sizes = (sectors.centres[boxes] - origin) * metres, sectors.sizes[boxes] * metres
            solids = _copies(trimesh.creation.box(), centres, sizes, sectors.axes, colour(number), 0.05)
            scene.add_geometry(solids, *[f"Unit {unit}"] * 2)
    file.write_bytes(scene.export(file_type="glb"))
