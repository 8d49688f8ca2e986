"""Two cues from one front camera frame: something dark close ahead, and a red or amber bulb."""

from __future__ import annotations

import numpy as np

from carla_aeb_braking.perception.checks import as_picture, check_not_negative, check_positive, check_share
from carla_sensor_sim.inputs.errors import InputError

FOCAL_PIXELS = 200.0
_DARK_BELOW = 60
_LIT_ABOVE = 120


def camera_looming_cue(image: np.ndarray | None) -> float:
    """The dark share of an (H, W, 3) RGB frame's lower half, from 30% to 70% of its width.

    A pixel is dark if its mean colour is below 60. Floats run from 0 to 1, or to 255 if any reaches 2.
    """
    picture = as_picture(image)
    height, width, _ = picture.shape
    region = picture[height // 2 :, 3 * width // 10 : 7 * width // 10]
    if min(height, width) < 2:
        return 0.0
    totals = region[:, :, 0].astype(np.uint16) + region[:, :, 1] + region[:, :, 2]
    return float(np.count_nonzero(totals < 3 * _DARK_BELOW) / totals.size)


def traffic_light_from_camera(
    image: np.ndarray | None,
    focal_pixels: float = FOCAL_PIXELS,
    bulb_diameter: float = 0.3,
    roi_fraction: float = 0.6,
    min_bulb_pixels: int = 4,
    min_distance: float = 3.0,
    max_distance: float = 50.0,
) -> np.ndarray:
    """``[1, distance_m]`` for the longest red or amber blob in the top of an RGB frame, else ``[0, 0]``.

    The distance is from the camera to the bulb, along the camera's axis. The bulb's diameter and the
    distances are in metres, and ``roi_fraction`` is the share of the frame's height that is searched.
    The distance comes from the blob's size in whole pixels, so a large red patch reads as ``min_distance``.
    """
    check_positive(focal_pixels=focal_pixels, bulb_diameter=bulb_diameter)
    check_share(roi_fraction=roi_fraction)
    check_not_negative(min_bulb_pixels=min_bulb_pixels, min_distance=min_distance, max_distance=max_distance)
    if min_distance > max_distance:
        raise InputError(f"min_distance, {min_distance}, is more than max_distance, {max_distance}")
    picture = as_picture(image)
    if min(picture.shape[:2]) < 2:
        return np.zeros(2)
    top = picture[: max(1, int(len(picture) * roi_fraction))]
    size = _longest_blob(_red_or_amber(top), min_bulb_pixels)
    if size == 0:
        return np.zeros(2)
    return np.array([1.0, min(max(focal_pixels * bulb_diameter / size, min_distance), max_distance)])


def _red_or_amber(picture: np.ndarray) -> np.ndarray:
    # The ratios are 1.6 and 0.6, in whole numbers.
    red, green, blue = (picture[:, :, channel].astype(np.uint16) for channel in range(3))
    is_red = 5 * red > 8 * np.maximum(green, blue)
    is_amber = (green > _LIT_ABOVE) & (5 * blue < 3 * np.minimum(red, green))
    return (red > _LIT_ABOVE) & (is_red | is_amber)


def _longest_blob(mask: np.ndarray, min_pixels: int) -> int:
    """The longer side of its box, or 0. Pixels join by a side, not by a corner."""
    from scipy import ndimage  # It is slow to import, and many processes never get here.

    rows = np.flatnonzero(mask.any(axis=1))
    if len(rows) == 0:
        return 0
    mask = mask[rows[0] : rows[-1] + 1]
    labels, _ = ndimage.label(mask)
    boxes = ndimage.find_objects(labels)
    blobs = (boxes[index] for index in np.flatnonzero(np.bincount(labels[mask])[1:] >= min_pixels))
    return max((side.stop - side.start for box in blobs for side in box), default=0)
