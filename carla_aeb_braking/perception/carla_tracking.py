"""An alpha-beta tracker, as a pure function.

A track is rel_x, rel_y (left), vx, vy and a confidence from 0 to 1, all relative to the ego.
"""

from __future__ import annotations

import numpy as np

from carla_aeb_braking.perception.checks import (
    as_rows,
    check_finite,
    check_not_negative,
    check_positive,
    check_share,
)

TRACK_WIDTH = 5


def update_tracks(
    tracks: np.ndarray | None,
    detections: np.ndarray | None,
    dt: float,
    gate: float = 4.0,
    alpha: float = 0.5,
    beta: float = 0.3,
    new_confidence: float = 0.5,
    confidence_gain: float = 0.25,
    confidence_decay: float = 0.25,
    min_confidence: float = 0.1,
    track_range: float = 50.0,
) -> np.ndarray:
    """(K, 5) float64 tracks, ``dt`` seconds on: one for each (M, 3) detection, then those that coast.

    ``gate`` and ``track_range`` are in metres. ``alpha`` and ``beta`` are the gains of position and velocity.
    A detection or a track with NaN or infinity in it is left out.

    A track is rel_x, rel_y (left), vx, vy and confidence, relative to the ego, and has no id. Each moves on
    by its velocity. Tracks and detections within ``gate`` then pair up, the nearest pair first. A paired
    track takes ``alpha`` of the residual into its position and ``beta / dt`` into its velocity, and gains
    confidence. A lone detection starts a track at rest. A lone track loses confidence. A track is dropped
    below ``min_confidence`` or beyond ``track_range``.
    """
    check_positive(dt=dt)
    check_not_negative(gate=gate, track_range=track_range, min_confidence=min_confidence)
    check_finite(alpha=alpha, beta=beta, confidence_gain=confidence_gain, confidence_decay=confidence_decay)
    check_share(new_confidence=new_confidence)
    predicted = _finite_rows(as_rows(tracks, "tracks", TRACK_WIDTH))
    positions = _finite_rows(as_rows(detections, "detections", 3)[:, :2])
    predicted[:, :2] += predicted[:, 2:4] * dt
    found, followed = associate(positions, predicted[:, :2], gate)

    matched = predicted[followed]
    residual = positions[found] - matched[:, :2]
    matched[:, :2] += alpha * residual
    matched[:, 2:4] += beta / dt * residual
    matched[:, 4] = np.minimum(matched[:, 4] + confidence_gain, 1.0)

    seen = np.zeros((len(positions), TRACK_WIDTH))
    seen[:, :2], seen[:, 4] = positions, new_confidence
    seen[found] = matched
    coasting = np.delete(predicted, followed, axis=0)
    coasting[:, 4] -= confidence_decay

    rows = np.concatenate((seen, coasting))
    return rows[(rows[:, 4] >= min_confidence) & (np.hypot(rows[:, 0], rows[:, 1]) <= track_range)]


def associate(detected: np.ndarray, predicted: np.ndarray, gate: float) -> tuple[np.ndarray, np.ndarray]:
    """Pairs finite (M, 2) and (N, 2) positions at most ``gate`` apart, and returns the indices of each side.

    The nearest pair of all goes first. A tie goes to the lower indices.
    """
    from scipy.spatial import cKDTree  # It is slow to import, and many processes never get here.

    partners: dict[int, int] = {}
    if len(detected) and len(predicted):
        pairs = cKDTree(detected).sparse_distance_matrix(cKDTree(predicted), gate, output_type="ndarray")
        # In a crowd the near pairs rule out most of the far ones, which then need no sorting.
        for reach in (gate / 4, np.inf):
            near, taken = pairs[pairs["v"] <= reach], set()
            order = np.lexsort((near["j"], near["i"], near["v"]))
            for detection, track in zip(near["i"][order].tolist(), near["j"][order].tolist(), strict=True):
                if detection not in partners and track not in taken:
                    partners[detection] = track
                    taken.add(track)
            if len(near) == len(pairs):
                break
            has_partner, is_taken = np.zeros(len(detected), bool), np.zeros(len(predicted), bool)
            has_partner[list(partners)] = is_taken[list(taken)] = True
            pairs = pairs[~(has_partner[pairs["i"]] | is_taken[pairs["j"]])]
    return np.fromiter(partners, np.intp), np.fromiter(partners.values(), np.intp)


def _finite_rows(rows: np.ndarray) -> np.ndarray:
    return rows[np.isfinite(rows).all(axis=1)].astype(np.float64, copy=False)
