"""The whole way from two meshes to a map between them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...errors import MotionwrightError
from ...motion.arrays import Floats, Ints, length
from ...progress import Progress, part, silent
from . import refine, search
from .detail import carry_to_vertices
from .digits import End, branching_ends
from .patches import Matches, Pairs, fit_warp
from .points import SurfacePoints, closest_points
from .refine import Level
from .shape import Shape, prepare, prepare_part
from .spectral import nearest
from .starts import nearest_both_ways
from .surface import Surface, sum_by

Start = Literal["automatic", "landmarks", "nearest", "map", "topology"]

CLOSE_LEAD = 1.04
"""A map whose unlike rival fits within this ratio could as well be the wrong one of the two."""
UNLIKE_DISTORTION_PCT = 9.0
LANDMARK_MISS_PCT = 8.0
_LANDMARK_WEIGHT = 0.004


class UnusableInput(MotionwrightError):
    """`role` says which input is at fault: "source", "target", "landmarks" or "map"."""

    def __init__(self, message: str, role: str) -> None:
        super().__init__(message)
        self.role = role


@dataclass(frozen=True, eq=False)
class Correspondence:
    """Where each vertex of the target lies on the source, and how far to trust that."""

    source: Shape
    target: Shape
    points: SurfacePoints  # (V2,)
    start: Start
    matrix: Floats  # (K2, K1) the functional map between the two shapes' bases
    doubt: Floats  # (V2,) from 0 to 1
    distortion_pct: float
    lead: float | None  # the misfit of the best unlike map over this one's
    doubts: tuple[str, ...]  # why the map may be wrong; empty when there is no reason to think so

    @property
    def vertex_map(self) -> Ints:
        """(V2,) each target vertex's source vertex."""
        return self.points.vertices


def match_meshes(
    source: Surface,
    target: Surface,
    *,
    landmarks: Ints | None = None,
    vertex_map: Ints | None = None,
    aligned: bool = False,
    refined: bool = True,
    progress: Progress = silent,
) -> Correspondence:
    """Match two meshes of one kind of body, in any poses, proportions, places and scales.

    The map starts from a known `vertex_map` (V2,), or from nearest points if the meshes are
    `aligned`; either is kept as it is unless `refined`. Otherwise it is searched for, in agreement
    with any `landmarks` (N, 2) of source and target vertices.
    """
    pins = _checked_landmarks(landmarks, source, target)
    start: Start = "nearest" if aligned else "landmarks" if len(pins.source) else "automatic"
    if vertex_map is not None:
        start, vertex_map = "map", _checked_map(vertex_map, source, target)
    elif start == "automatic" and _same_topology(source, target):
        start, vertex_map, refined = "topology", np.arange(len(target)), False
    one, other = _prepared(source, "source", progress), _prepared(target, "target", progress)
    on_samples = one.sample_of_vertex[pins.source], other.sample_of_vertex[pins.target]
    level = Level(one.samples, other.samples, Pairs(*on_samples, pins.weights))

    given = None
    if vertex_map is not None:
        given = SurfacePoints.at_vertices(vertex_map)
    elif aligned:
        given = closest_points(source, source.vertices, target.vertices)
    if given is None:
        choice = search.search(level, part(progress, 0.4, 0.7))
    else:
        there = one.sample_of_vertex[given.vertices]
        choice = search.Choice(_between_samples(one, other, there, other.sample_of_vertex))
        choice = search.improve(level, choice.matches) if refined else choice
    if given is None or refined:
        given = carry_to_vertices(one, other, level, choice.matches, pins, part(progress, 0.7, 0.8))
        for ends in branching_ends(one, other, choice.matches):
            given = _rematch(one, other, ends, given, pins, part(progress, 0.8, 1))
    return _judged(one, other, level, choice, given, start)


def _rematch(
    source: Shape,
    target: Shape,
    ends: tuple[End, End],
    points: SurfacePoints,
    pins: Pairs,
    progress: Progress,
) -> SurfacePoints:
    """`points`, with those of one end of the target found again at that end's own scale."""
    from_end, to_end = ends
    one, other = prepare_part(from_end.surface), prepare_part(to_end.surface)
    source_rows, target_rows = _rows_in(from_end, source), _rows_in(to_end, target)
    within = (source_rows[pins.source] >= 0) & (target_rows[pins.target] >= 0)
    pins = Pairs(
        source_rows[pins.source[within]], target_rows[pins.target[within]], pins.weights[within]
    )
    on_samples = one.sample_of_vertex[pins.source], other.sample_of_vertex[pins.target]
    level = Level(one.samples, other.samples, Pairs(*on_samples, pins.weights))
    rows = np.flatnonzero(target_rows >= 0)
    before = points[rows].interpolate(source.vertices.points)
    there = one.sample_of_vertex[nearest(before, from_end.surface.vertices)]
    hunch = _between_samples(one, other, there, other.sample_of_vertex[target_rows[rows]])
    matches = search.search(level, part(progress, 0, 0.5), hunch).matches
    found = carry_to_vertices(one, other, level, matches, pins, part(progress, 0.5, 1))
    after = found[target_rows[rows]].interpolate(from_end.surface.vertices)
    authority = to_end.authority[target_rows[rows], None]
    near = (source_rows[source.mesh.triangles] >= 0).any(axis=1)
    limb = Surface(source.vertices.points, source.mesh.triangles[near])
    moved = authority[:, 0] > 0
    placed = closest_points(limb, limb.vertices, (before + authority * (after - before))[moved])
    corners, shares = points.corners.copy(), points.shares.copy()
    corners[rows[moved]], shares[rows[moved]] = placed.corners, placed.shares
    return SurfacePoints(corners, shares)


def _rows_in(end: End, shape: Shape) -> Ints:
    """(V,) the vertex of `end` that each vertex of the mesh is, or -1."""
    rows = np.full(len(shape.body), -1)
    rows[end.vertices] = np.arange(len(end.vertices))
    return rows[shape.body_of_vertex]


def _prepared(mesh: Surface, role: str, progress: Progress) -> Shape:
    progress(0 if role == "source" else 0.2, f"Analysing the {role}")
    try:
        return prepare(mesh)
    except MotionwrightError as error:
        raise UnusableInput(f"the {role} {error.message}", role) from None


def _same_topology(source: Surface, target: Surface) -> bool:
    return len(source) == len(target) and np.array_equal(source.triangles, target.triangles)


def _checked_landmarks(landmarks: Ints | None, source: Surface, target: Surface) -> Pairs:
    pairs = np.asarray([] if landmarks is None else landmarks, dtype=np.int64).reshape(-1, 2)
    for role, mesh, vertices in (("source", source, pairs[:, 0]), ("target", target, pairs[:, 1])):
        _require_vertices(vertices, mesh, role, "landmarks")
    weight = min(_LANDMARK_WEIGHT, 0.25 / max(len(pairs), 1))
    return Pairs(pairs[:, 0], pairs[:, 1], np.full(len(pairs), weight))


def _checked_map(vertex_map: Ints, source: Surface, target: Surface) -> Ints:
    if len(vertex_map) != len(target):
        raise UnusableInput(
            f"the map has {len(vertex_map)} entries, but the target has {len(target)} vertices",
            "map",
        )
    _require_vertices(np.asarray(vertex_map), source, "source", "map")
    return np.asarray(vertex_map)


def _require_vertices(vertices: Ints, mesh: Surface, role: str, what: str) -> None:
    if (outside := (vertices < 0) | (vertices >= len(mesh))).any():
        raise UnusableInput(
            f"entry {outside.argmax() + 1} of the {what} names vertex {vertices[outside][0]} of the"
            f" {role}, whose vertices are 0 to {len(mesh) - 1}",
            what,
        )


def _between_samples(source: Shape, target: Shape, there: Ints, here: Ints) -> Matches:
    """The whole map between samples, from target samples `here` that go to `there`."""
    # Coarse meshes leave samples without a vertex: those go by their distances to matched ones.
    anchors = np.unique(here, return_index=True)[1][:200]
    matches = nearest_both_ways(
        source.samples.distances[:, there[anchors]], target.samples.distances[:, here[anchors]]
    )
    for onto, keys, values in ((matches.to_source, here, there), (matches.to_target, there, here)):
        onto[keys] = values
    return matches


def _judged(
    source: Shape,
    target: Shape,
    level: Level,
    choice: search.Choice,
    points: SurfacePoints,
    start: Start,
) -> Correspondence:
    matches = choice.matches
    pairs = matches.pairs(level.source, level.target)
    distortion = 100 * refine.distortion(level, matches)
    doubt = _strain(level, matches)
    doubts = []
    if choice.rival is not None and choice.lead is not None and choice.lead < CLOSE_LEAD:
        doubt = np.maximum(doubt, refine.disagreement(level, matches, choice.rival) / 0.3)
        doubts.append("a quite different map fits about as well, so sides may be swapped")
    if distortion > UNLIKE_DISTORTION_PCT:
        doubts.append("the shapes differ a lot, or limbs of one are joined where they touch")
    pins = level.landmarks
    missed = 100 * level.source.distances[matches.to_source[pins.target], pins.source]
    if (wrong := np.flatnonzero(missed > LANDMARK_MISS_PCT)).size:
        numbers = ", ".join(str(index + 1) for index in wrong[:10])
        doubts.append(f"the map does not agree with landmark {numbers}")
    matrix = (level.target.functions[pairs.target].T * pairs.weights) @ (
        level.source.functions[pairs.source]
    )
    return Correspondence(
        source=source,
        target=target,
        points=points,
        start=start,
        matrix=matrix,
        doubt=np.clip(doubt, 0, 1)[target.sample_of_vertex],
        distortion_pct=distortion,
        lead=choice.lead,
        doubts=() if start == "topology" else tuple(doubts),
    )


def _strain(level: Level, matches: Matches) -> Floats:
    """(M2,) about 1 where the map tears, folds or does not lead back to where it began."""
    source, target = level.source, level.target
    pairs = matches.pairs(source, target)
    patches = target.patches(0.05)
    moved = fit_warp(patches, source, target, pairs)(target)
    off = length(moved.features(0.04)[pairs.target] - source.features(0.04)[pairs.source])
    local = sum_by(pairs.target, off * pairs.weights, len(target)) / np.bincount(
        pairs.target, pairs.weights
    )
    round_trip = target.distances[np.arange(len(target)), matches.to_target[matches.to_source]]
    near = np.exp(-0.5 * (target.distances / 0.03) ** 2)
    result: Floats = (near @ (local + round_trip / 2) / near.sum(axis=1) - 0.03) / 0.06
    return result
