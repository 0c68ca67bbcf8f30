"""The twist of a round part, such as a head or an arm, from the shape of its own skin.

A map lets such a part slide around its axis at little cost, and so lags behind a turned head.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from ...motion.arrays import Floats, length, unit
from .patches import Cloud
from .points import SurfacePoints, scatter
from .surface import Surface

_SPACING = 0.007
_MIN_POINTS, _MAX_POINTS = 60, 800
_ROUNDS = 20
_DAMPING = 1e-3
# Shares of the part's radius.
_NORMAL_REACH, _OUTLIER, _MIN_RELIEF = 0.3, 0.1, 0.1


@dataclass(frozen=True, eq=False)
class Parts:
    """Points all over a mesh of V vertices, to be shared out among its B bones."""

    spots: SurfacePoints
    cloud: Cloud
    weights: Floats  # (V, B)

    @classmethod
    def of(cls, mesh: Surface, weights: Floats) -> Parts:
        spots, face = scatter(mesh, _SPACING)
        vectors = mesh.face_vectors[face]
        areas = length(vectors) / np.bincount(face)[face]
        return cls(spots, Cloud(spots.interpolate(mesh.vertices), unit(vectors), areas), weights)

    def skin(self, bone: int) -> Cloud | None:
        """What mostly follows a bone, if that is enough to have a shape."""
        cloud, weights = self.cloud, self.spots.interpolate(self.weights[:, bone])
        rows = np.flatnonzero((weights > 0.5) & (cloud.areas > 0))
        if cloud.areas[rows].sum() <= _MIN_POINTS * _SPACING**2 * cloud.areas.sum():
            return None
        areas = cloud.areas[rows] * weights[rows] ** 2
        # Evenly by area, however the density of the mesh varies.
        marks = np.linspace(0, areas.sum(), _MAX_POINTS + 2)[1:-1]
        chosen, counts = np.unique(np.searchsorted(np.cumsum(areas), marks), return_counts=True)
        return Cloud(cloud.points[rows[chosen]], cloud.normals[rows[chosen]], counts.astype(float))


def untwisted(source: Cloud, target: Cloud, turn: Floats, axis: Floats) -> Floats:
    """`turn` (3, 3), corrected only around the source's `axis` (3,).

    The map knows best where a part points: a fit of skins would take a longer chin for a nod.
    """
    source, target = _centred(source), _centred(target)
    # A twist does not lift the skin of a round limb, and the fit would only line up its facets.
    if source.areas @ (np.cross(source.points, source.normals) @ axis) ** 2 < _MIN_RELIEF**2:
        return turn
    *vector, real = Rotation.from_matrix(turn.T @ _settled(source, target, turn)).as_quat()
    angle = 2 * np.arctan2(axis @ vector, real)
    result: Floats = turn @ Rotation.from_rotvec(angle * axis).as_matrix()
    return result


def _settled(source: Cloud, target: Cloud, turn: Floats) -> Floats:
    """`turn` (3, 3), from a part of the source to that of the target, once their skins lie flush.

    Only gaps along the normals count, so that the skins are free to slide. The part may be wider,
    taller or deeper on one body than on the other.
    """
    tree = cKDTree(source.features(_NORMAL_REACH))
    back, stretch, shift = turn.T, np.ones(3), np.zeros(3)
    for _ in range(_ROUNDS):
        turned = target.points @ back.T
        moved = Cloud(turned * stretch + shift, target.normals @ back.T, target.areas)
        found = tree.query(moved.features(_NORMAL_REACH))[1]
        normals = (source.normals[found] + moved.normals) / 2
        gaps = np.einsum("ni,ni->n", source.points[found] - moved.points, normals)
        slopes = np.hstack([np.cross(turned, normals * stretch), turned * normals, normals])
        weighted = slopes.T * (target.areas / (1 + (gaps / _OUTLIER) ** 2))
        step = np.linalg.solve(weighted @ slopes + _DAMPING * np.eye(9), weighted @ gaps)
        back = Rotation.from_rotvec(step[:3]).as_matrix() @ back
        stretch, shift = np.clip(stretch + step[3:6], 0.75, 1.33), shift + step[6:]
    return back.T


def _centred(part: Cloud) -> Cloud:
    """Around its middle, with a radius and an area of 1."""
    areas = part.areas / part.areas.sum()
    points = part.points - areas @ part.points
    return Cloud(points / (areas @ length(points) + 1e-30), part.normals, areas)
