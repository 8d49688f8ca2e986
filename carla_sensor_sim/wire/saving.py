"""Pictures as PNG files, and point clouds as PLY files."""

from __future__ import annotations

import io
from pathlib import Path

import numpy as np

from carla_sensor_sim.inputs.errors import InputError
from carla_sensor_sim.wire.lidar import LidarScan, SemanticLidarScan
from carla_sensor_sim.wire.pictures import ColorConverter, rgba_picture
from carla_sensor_sim.wire.radar import RadarScan
from carla_sensor_sim.wire.record import Record

_XYZ = ("float32 x", "float32 y", "float32 z")


def save_record(record: Record, path: Path, converter: ColorConverter | None) -> Path:
    """As in CARLA, a missing suffix is added and missing folders are made."""
    if isinstance(record, LidarScan | SemanticLidarScan | RadarScan) and not converter:
        suffix, content = ".ply", _ply(record)
    else:
        suffix, content = ".png", _png(rgba_picture(record, converter))
    if path.suffix.lower() != suffix:
        if path.suffix[1:].isalpha():
            raise InputError(f"{path}: a {type(record).__name__} is saved as {suffix}")
        path = path.with_name(path.name + suffix)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def _png(rgba: np.ndarray) -> bytes:
    from PIL import Image

    stream = io.BytesIO()
    Image.fromarray(rgba).save(stream, "PNG")
    return stream.getvalue()


def _ply(scan: LidarScan | SemanticLidarScan | RadarScan) -> bytes:
    """CARLA's ASCII layout, in its left-handed frame."""
    properties: tuple[str, ...]
    if isinstance(scan, LidarScan):
        properties, rows = (*_XYZ, "float32 I"), scan.points
    elif isinstance(scan, SemanticLidarScan):
        properties = (*_XYZ, "float32 CosAngle", "uint32 ObjIdx", "uint32 ObjTag")
        rows = np.column_stack([scan.points[name] for name in scan.points.dtype.names or ()])
    else:
        properties = (*_XYZ, "float32 Velocity")
        rows = np.column_stack([scan.points(), scan.detections["velocity"]])
    header = ["ply", "format ascii 1.0", f"element vertex {len(rows)}"]
    header += [f"property {entry}" for entry in properties] + ["end_header\n"]
    row_format = " ".join("%d" if entry.startswith("uint") else "%.4f" for entry in properties) + "\n"
    return ("\n".join(header) + (row_format * len(rows)) % tuple(rows.ravel().tolist())).encode()
