"""How a skeleton mirrors: its pairs, its plane, and how far from symmetric it is.

pybvh-ml's mirror assumes a rest pose that is symmetric across a coordinate plane. Where the bones
are symmetric but that pose is not (the figure stands askew, or one arm is raised), a constant
rotation of each joint makes its result the true reflection. All of this is found from a dataset's
`skeleton_info`, so that training and preview agree. Shapes have N joints.
"""

from dataclasses import dataclass, replace

import numpy as np
import pybvh_ml

from ..motion import bone_names, quat
from ..motion.arrays import Floats, Ints, length
from ..motion.roles import find_roles
from .bridge import SkeletonInfo
from .bridge_rig import Pairs, partners_of
from .dataset_model import rest_of

SYMMETRIC = 1e-3  # of the figure's size
_LOPSIDED = 0.06  # well beyond a captured actor's skeleton, which is left to pybvh-ml
_PULL = 1e-3  # towards the parent's mirror, which settles the twist about a lone child


@dataclass(frozen=True, eq=False)
class Mirror:
    """In the dataset's units and axes."""

    pairs: Pairs
    node_pairs: Pairs
    """Among the joints and end sites."""
    axis: int
    """The coordinate that pybvh-ml negates."""
    up: str
    reflections: Floats
    """(N, 3, 3) what takes each joint's rest offsets to its partner's."""
    corrections: tuple[Floats, Floats] | None
    """(N, 4) to multiply before and after pybvh-ml's rotations. None if they are right."""
    yaw_rad: float
    """The turn after that, which makes the plane that of a figure standing askew."""
    errors: Floats
    """(N,) how far each joint of the mirrored rest pose lies from the true reflection."""
    size: float
    unpaired: tuple[str, ...]
    """Bones that are named for one side, or hang from a pair, and have no partner."""

    @property
    def plane(self) -> Floats:
        """(3, 3) the reflection of the world."""
        turn = quat.to_matrix(quat.about(direction(self.up), self.yaw_rad))
        return turn @ _across(np.eye(3)[self.axis])


@dataclass(frozen=True, eq=False)
class _Tree:
    parents: Ints
    partners: Ints
    offsets: Floats
    matched: tuple[tuple[Floats, Floats], ...]
    """For each joint, the offsets (K, 3) of its children, and of their partners."""
    regular: list[int]
    """The joints whose partner hangs from their parent's partner, all the way up."""


def direction(axis: str) -> Floats:
    """The unit vector of an axis such as "-y"."""
    vector: Floats = np.eye(3)["xyz".index(axis[-1])] * (-1.0 if axis[0] == "-" else 1.0)
    return vector


def find_mirror(info: SkeletonInfo) -> Mirror:
    topology = pybvh_ml.build_fk_topology(info)
    nodes = np.flatnonzero(topology.joint_idx >= 0)
    above = topology.parent_idx[nodes]
    parents = np.where(above < 0, -1, topology.joint_idx[above])
    pairs = _pairs(info, parents)
    sites = [np.flatnonzero((topology.parent_idx == n) & (topology.joint_idx < 0)) for n in nodes]
    node_pairs = [(int(nodes[a]), int(nodes[b])) for a, b in pairs]
    for a, b in pairs:
        node_pairs += zip(sites[a].tolist(), sites[b].tolist(), strict=False)
    tree = _tree(parents, pairs, topology.offsets[nodes], [topology.offsets[s] for s in sites])

    rest = _accumulated(parents, tree.offsets)
    axis = _lateral_axis(info, rest, pairs)
    flip = _across(np.eye(3)[axis])
    size = float(np.ptp(rest, axis=0).max()) or 1.0
    plain = np.tile(flip, (len(nodes), 1, 1))
    named = (bone_names.parse(name).side for name in info["joint_names"])
    unpaired = tuple(
        info["joint_names"][joint]
        for joint, side in enumerate(named)
        if tree.partners[joint] == joint and (side or joint not in tree.regular)
    )
    errors = _errors(tree, plain)
    mirror = Mirror(
        pairs, tuple(node_pairs), axis, info["world_up"], plain, None, 0.0, errors, size, unpaired
    )
    if errors.max() < SYMMETRIC * size or not pairs:
        return mirror
    return _corrected(mirror, tree) or mirror


@pybvh_ml.handles_streams(*pybvh_ml.STREAM_NAMES)  # type: ignore[untyped-decorator]
def mirror_corrected(
    arrays: pybvh_ml.MotionArrays,
    *,
    mirror: Mirror,
    representation: str,
    euler_orders: list[str] | None = None,
) -> pybvh_ml.MotionArrays:
    """The pipeline step for a `Mirror` that has corrections."""
    assert mirror.corrections is not None
    before, after = mirror.corrections
    arrays = pybvh_ml.convert_arrays(arrays, representation, "quat", euler_orders)
    arrays = pybvh_ml.mirror(arrays, representation="quat", **step_arguments(mirror))
    arrays = arrays.replace(joint_rot=quat.mul(quat.mul(before, arrays.joint_rot), after))
    arrays = pybvh_ml.rotate_vertical(
        arrays, angle=mirror.yaw_rad, up_axis=mirror.up, representation="quat"
    )
    return pybvh_ml.convert_arrays(arrays, "quat", representation, euler_orders)


def step_arguments(mirror: Mirror) -> dict[str, object]:
    """For `pybvh_ml.mirror`."""
    return {
        "lr_joint_pairs": list(mirror.pairs),
        "lr_node_pairs": list(mirror.node_pairs),
        "lateral_axis": f"+{'xyz'[mirror.axis]}",
    }


def _lateral_axis(info: SkeletonInfo, rest: Floats, pairs: Pairs) -> int:
    up = direction(info["world_up"])
    across = sum((rest[left] - rest[right] for left, right in pairs), np.zeros(3)) * (up == 0)
    if length(across) < 1e-6:
        across = np.cross(up, direction(info["rest_forward"]))
    return int(np.argmax(np.abs(across)))


def _pairs(info: SkeletonInfo, parents: Ints) -> Pairs:
    """The dataset's pairs, and those that pybvh misses: in a Daz rig it pairs only the eyes."""
    pairs = [(int(left), int(right)) for left, right in info["lr_pairs"] or ()]
    taken = {joint for pair in pairs for joint in pair}
    pairs += [pair for pair in find_roles(rest_of(info).skeleton).pairs if taken.isdisjoint(pair)]
    taken = {joint for pair in pairs for joint in pair}
    # The parents of a pair are a pair too. The list grows as it is read.
    for left, right in pairs:
        a, b = int(parents[left]), int(parents[right])
        if a != b and min(a, b) > 0 and taken.isdisjoint((a, b)) and _depths_match(parents, a, b):
            pairs.append((a, b))
            taken.update((a, b))
    return tuple(pairs)


def _depths_match(parents: Ints, a: int, b: int) -> bool:
    while a != b and min(a, b) >= 0:
        a, b = int(parents[a]), int(parents[b])
    return a == b >= 0


def _tree(parents: Ints, pairs: Pairs, offsets: Floats, sites: list[Floats]) -> _Tree:
    partners = partners_of(pairs, len(parents))
    regular = [0]
    children: list[list[int]] = [[] for _ in parents]
    for joint, parent in enumerate(parents.tolist()):
        if parent in regular and parents[partners[joint]] == partners[parent]:
            regular.append(joint)
            children[parent].append(joint)
    matched = []
    for joint, below in enumerate(children):
        ours, theirs = sites[joint], sites[partners[joint]]
        count = min(len(ours), len(theirs))
        ours = np.concatenate([offsets[below], ours[:count]])
        matched.append((ours, np.concatenate([offsets[partners[below]], theirs[:count]])))
    return _Tree(parents, partners, offsets, tuple(matched), regular)


def _corrected(plain: Mirror, tree: _Tree) -> Mirror | None:
    """The mirror about one slanted plane, or else one for each joint, if that is far better."""
    flip, up = plain.reflections[0], direction(plain.up)
    below = tree.regular[1:]
    plane = _fit_plane(tree.offsets[below], tree.offsets[tree.partners[below]], flip)
    worst = float(plain.errors.max())
    enough = worst * (0.3 if worst > _LOPSIDED * plain.size else 0.1)
    one_plane, each_joint = np.tile(plane, (len(tree.parents), 1, 1)), _fit_joints(tree, plane)
    by_plane, by_joint = _errors(tree, one_plane), _errors(tree, each_joint)
    upright = by_plane.max() < enough and by_plane.max() < 4 * by_joint.max() + 1e-4 * plain.size
    reflections, errors = (one_plane, by_plane) if upright else (each_joint, by_joint)
    if not errors.max() < enough:
        return None
    turns = quat.from_matrix(flip @ reflections)
    regular = np.isin(np.arange(len(turns)), tree.regular)[:, None] | upright
    before = np.where(
        regular & (tree.parents >= 0)[:, None], quat.conj(turns[tree.parents]), quat.IDENTITY
    )
    yaw_rad = -2 * float(np.arctan2(turns[0, 1:] @ up, turns[0, 0])) if upright else 0.0
    corrections = (before, np.where(regular, turns, quat.IDENTITY))
    return replace(
        plain, reflections=reflections, corrections=corrections, yaw_rad=yaw_rad, errors=errors
    )


def _fit_joints(tree: _Tree, plane: Floats) -> Floats:
    reflections = np.tile(plane, (len(tree.parents), 1, 1))
    for joint in tree.regular:
        partner = int(tree.partners[joint])
        prior = reflections[tree.parents[joint]] if joint else plane
        if partner == joint:
            reflections[joint] = _fit_plane(*tree.matched[joint], prior)
        elif partner > joint:
            reflections[joint] = _fit_turned(*tree.matched[joint], prior)
            reflections[partner] = reflections[joint].T
    return reflections


def _fit_plane(ours: Floats, theirs: Floats, prior: Floats) -> Floats:
    """The reflection in a plane that best takes `ours` (K, 3) to `theirs`."""
    product = ours.T @ theirs + theirs.T @ ours
    for _ in range(4):
        prior = _across(np.linalg.eigh(product + _pull(ours) * prior)[1][:, 0])
    return prior


def _fit_turned(ours: Floats, theirs: Floats, prior: Floats) -> Floats:
    """The reflection and rotation that best takes `ours` (K, 3) to `theirs`."""
    for _ in range(4):
        u, _, vt = np.linalg.svd(theirs.T @ ours + _pull(ours) * prior)
        prior = (u * [1.0, 1.0, -np.linalg.det(u @ vt)]) @ vt
    return prior


def _pull(offsets: Floats) -> float:
    return _PULL * float(np.sum(offsets**2)) + 1e-12


def _across(normal: Floats) -> Floats:
    reflection: Floats = np.eye(3) - 2 * np.outer(normal, normal)
    return reflection


def _errors(tree: _Tree, reflections: Floats) -> Floats:
    gaps = np.einsum("nij,nj->ni", reflections[tree.parents], tree.offsets)
    gaps -= tree.offsets[tree.partners]
    regular = np.isin(np.arange(len(gaps)), tree.regular)
    return np.where(regular, length(_accumulated(tree.parents, gaps)), 0.0)


def _accumulated(parents: Ints, offsets: Floats) -> Floats:
    """(N, 3) the sum of the offsets from the root, whose own does not count."""
    sums = np.zeros_like(offsets)
    for joint in range(1, len(parents)):
        sums[joint] = sums[parents[joint]] + offsets[joint]
    return sums
