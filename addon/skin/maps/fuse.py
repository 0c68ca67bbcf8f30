"""One closed skin around a body that is made of loose, overlapping parts."""

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from ...motion.arrays import Bools, Floats, Ints, length
from .remesh import subdivide
from .surface import Surface, averaging

VOXELS_PER_SIZE = 190
MAX_VOXELS = 12_000_000
_MARGIN = 3
_CRUMB_SHARE = 0.002


def fuse(surface: Surface) -> Surface:
    """The outside of the union of the parts, which must face outward. Gaps are bridged."""
    centre = surface.vertices.mean(axis=0)
    axes = np.linalg.eigh(np.cov(surface.vertices.T))[1]
    axes[:, 0] *= np.sign(np.linalg.det(axes))
    points = (surface.vertices - centre) @ axes
    voxel = surface.size / VOXELS_PER_SIZE
    while np.prod(np.ptp(points, axis=0) / voxel + 2 * _MARGIN + 2) > MAX_VOXELS:
        voxel *= 1.1
    # The odd offsets keep the rays off the edges of meshes that were modelled on a grid.
    origin = points.min(axis=0) - voxel * (_MARGIN + np.array([0.137, 0.291, 0.413]))
    in_grid = subdivide(Surface((points - origin) / voxel, surface.triangles), 5, 200_000)
    shape = tuple(np.ceil(in_grid.vertices.max(axis=0)).astype(int) + _MARGIN + 1)
    solid = _inside(in_grid, shape)
    _add_sheets(solid, in_grid)
    _bridge(solid)
    skin = _boundary(solid)
    skin = skin.keep(skin.largest_piece())
    return Surface((skin.vertices * voxel + origin) @ axes.T + centre, skin.triangles)


def _inside(surface: Surface, shape: tuple[int, ...]) -> Bools:
    """Voxels that most of six rays leave the surface from, which forgives holes and open ends."""
    votes = np.zeros(shape, np.int8)
    for axis in range(3):
        voxels, signs = _crossings(surface, axis)
        steps = np.zeros(shape, np.int8)
        np.add.at(steps, tuple(voxels.T), signs)
        winding = np.cumsum(steps, axis=axis, dtype=np.int8)
        votes += winding > 0
        votes += winding > np.take(winding, [-1], axis=axis)
    return votes >= 4


def _crossings(surface: Surface, axis: int) -> tuple[Ints, Ints]:
    """The voxel (N, 3) after each crossing by a ray along `axis`, and +1 going in or -1 out."""
    across = [(axis + 1) % 3, (axis + 2) % 3]
    corners = surface.vertices[surface.triangles]
    flat = corners[..., across]
    low = np.ceil(flat.min(axis=1)).astype(int)
    spans = np.floor(flat.max(axis=1)).astype(int) - low + 1
    counts = spans.prod(axis=1) * (surface.face_vectors[:, axis] != 0)
    face = np.repeat(np.arange(len(counts)), counts)
    rank = np.arange(len(face)) - np.repeat(np.cumsum(counts) - counts, counts)
    rays = low[face] + np.stack(np.divmod(rank, spans[face, 1]), axis=1)
    offsets = flat[face] - rays[:, None]
    one, other = np.roll(offsets, -1, axis=1), np.roll(offsets, -2, axis=1)
    shares = one[..., 0] * other[..., 1] - one[..., 1] * other[..., 0]
    facing = surface.face_vectors[face, axis]
    shares /= 2 * facing[:, None]
    hit = (shares >= 0).all(axis=1)
    voxels = np.empty((hit.sum(), 3), int)
    voxels[:, across] = rays[hit]
    depths = corners[face[hit], :, axis]
    voxels[:, axis] = np.ceil(np.average(depths, axis=1, weights=shares[hit] + 1e-12))
    return voxels, -np.sign(facing[hit]).astype(np.int8)


def _add_sheets(solid: Bools, surface: Surface) -> None:
    """Give a thickness to what encloses no voxel: capes, hair cards, thin tails."""
    near_solid = ndimage.maximum_filter(solid, size=5)
    missed = ~near_solid[tuple(np.rint(surface.vertices).astype(int).T)]
    triangles = surface.triangles[missed[surface.triangles].any(axis=1)]
    if len(triangles):
        sheets = subdivide(Surface(surface.vertices, triangles), 1.5, len(surface) + 500_000)
        _stamp(solid, sheets.vertices[np.unique(sheets.triangles)])


def _bridge(solid: Bools) -> None:
    """Join each separate lump to the body, nearest first, across the whole of the gap."""
    labels, count = ndimage.label(solid)
    if count == 1:
        return
    points = np.argwhere(solid & ~ndimage.minimum_filter(solid, size=3))
    lump = labels[tuple(points.T)]
    sizes = np.bincount(lump)
    joined = lump == sizes.argmax()
    waiting = np.flatnonzero(~joined & (sizes[lump] > _CRUMB_SHARE * len(points)))
    gaps, ends = np.full(len(waiting), np.inf), np.zeros((len(waiting), 3))
    while len(waiting):
        to_new, nearest = cKDTree(points[joined]).query(points[waiting])
        closer = to_new < gaps
        gaps[closer], ends[closer] = to_new[closer], points[joined][nearest[closer]]
        joined = lump == lump[waiting[gaps.argmin()]]
        facing = joined[waiting] & (gaps < gaps.min() + 2)
        starts, spans = points[waiting[facing]], ends[facing] - points[waiting[facing]]
        along = np.linspace(0, 1, int(length(spans).max()) + 2)[:, None, None]
        _stamp(solid, (starts + along * spans).reshape(-1, 3))
        left = ~joined[waiting]
        waiting, gaps, ends = waiting[left], gaps[left], ends[left]


def _stamp(solid: Bools, points: Floats) -> None:
    """Fill the eight voxels around each point."""
    for corner in np.ndindex(2, 2, 2):
        solid[tuple((np.floor(points).astype(int) + corner).T)] = True


def _boundary(solid: Bools) -> Surface:
    """The faces between full and empty voxels, with the steps smoothed away."""
    lattice = tuple(size + 1 for size in solid.shape)
    quads = []
    for axis in range(3):
        along, u, v = np.roll(np.eye(3, dtype=int), -axis, axis=0)
        before = np.argwhere(np.diff(solid, axis=axis))
        corners = (before + along)[:, None] + np.array([0 * u, u, u + v, v])
        keys = np.ravel_multi_index(tuple(np.moveaxis(corners, -1, 0)), lattice)
        quads.append(np.where(solid[tuple(before.T)][:, None], keys, keys[:, ::-1]))
    used, faces = np.unique(np.concatenate(quads), return_inverse=True)
    triangles = faces.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    vertices = np.stack(np.unravel_index(used, lattice), axis=1) - 0.5
    smooth = averaging(Surface(vertices, triangles).edges, len(vertices))
    for _ in range(3):
        vertices = smooth @ vertices
    return Surface(vertices, triangles)
