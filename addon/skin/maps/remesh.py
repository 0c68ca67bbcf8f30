"""Finer and coarser versions of a surface."""

import numpy as np
from scipy.spatial import cKDTree

from ...motion.arrays import Floats, Ints, length
from .clean import distinct
from .geodesics import nearest_seed
from .surface import Surface, components, length_graph, sides, sum_by, unique_edges


def subdivide(surface: Surface, max_length: float, max_vertices: int) -> Surface:
    """`surface` with its edges halved until none is over `max_length`. Old vertices come first."""
    while len(surface) < max_vertices:
        edges, edge_of = unique_edges(sides(surface.triangles), len(surface))
        ends = surface.vertices[edges]
        lengths = length(ends[:, 0] - ends[:, 1])
        # The longest go first, or a sliver would be cut into ever more slivers.
        split = lengths > max(max_length, 0.6 * float(lengths.max()))
        if not split.any():
            break
        edge_of = edge_of.reshape(-1, 3)
        middles = np.where(split, len(surface) + np.cumsum(split) - 1, -1)[edge_of]
        triangles = _bisect(surface.triangles, middles, np.where(split, lengths, 0)[edge_of])
        vertices = np.concatenate([surface.vertices, ends[split].mean(axis=1)])
        surface = Surface(vertices, triangles, surface.links)
    return surface


def reduce(surface: Surface, spacing: float) -> tuple[Surface, Ints]:
    """A surface with vertices about `spacing` apart, and its vertex (V,) for each old one.

    Vertices are gathered along the surface, never through space, so limbs that touch stay apart.
    Where the surface is thinner than `spacing`, the result is non-manifold or has only links.
    """
    seeds, cell = cluster(surface.vertices, surface.vertex_areas, surface.edges, spacing)
    coarse = Surface(surface.vertices[seeds], distinct(cell[surface.triangles]))
    edges = unique_edges(cell[surface.edges], len(seeds))[0]
    lost = ~np.isin(edges @ [len(seeds), 1], coarse.edges @ [len(seeds), 1])
    return Surface(
        coarse.vertices, coarse.triangles, edges[lost & (edges[:, 0] != edges[:, 1])]
    ), cell


def cluster(points: Floats, areas: Floats, edges: Ints, spacing: float) -> tuple[Ints, Ints]:
    """Connected cells about `spacing` wide: their central points (C,), and each point's cell."""
    boxes = np.floor(points / (1.2 * spacing))
    cell = components(edges[(boxes[edges[:, 0]] == boxes[edges[:, 1]]).all(axis=1)], len(points))
    graph = length_graph(points, edges)
    for _ in range(2):
        seeds = _central_points(points, areas, cell)
        cell = nearest_seed(graph, seeds)
    return seeds, cell


def nearest_facing(surface: Surface, points: Floats, normals: Floats, reach: float) -> Ints:
    """(N,) the vertex nearest each point, counting opposite normals as `2 * reach` apart."""
    tree = cKDTree(np.hstack([surface.vertices, reach * surface.normals]))
    nearest: Ints = tree.query(np.hstack([points, reach * normals]))[1]
    return nearest


def _central_points(points: Floats, areas: Floats, cell: Ints) -> Ints:
    count = int(cell.max()) + 1
    weights = areas[:, None] + 1e-9 * areas.mean()
    centres = sum_by(cell, points * weights, count) / sum_by(cell, weights, count)
    order = np.lexsort([length(points - centres[cell]), cell])
    return order[np.flatnonzero(np.diff(cell[order], prepend=-1))]


def _bisect(triangles: Ints, middles: Ints, lengths: Floats) -> Ints:
    """Cut triangles at the `middles` (T, 3) of the sides that have `lengths`, longest first."""
    done = []
    while len(triangles):
        whole = ~lengths.any(axis=1)
        done.append(triangles[whole])
        rows = np.flatnonzero(~whole)[:, None]
        turn = (lengths[~whole].argmax(axis=1)[:, None] + np.arange(3)) % 3
        (a, b, c), middles, lengths = (
            triangles[rows, turn].T,
            middles[rows, turn],
            lengths[rows, turn],
        )
        new = middles[:, 0]
        triangles = np.concatenate([np.stack([a, new, c], axis=1), np.stack([new, b, c], axis=1)])
        middles = np.concatenate([middles, middles])
        lengths = np.concatenate([lengths * [0, 0, 1], lengths * [0, 1, 0]])
    return np.concatenate(done)
