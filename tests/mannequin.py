"""A figure of loose capsules whose every vertex knows where it lies at rest. It faces -Y."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from motionwright.skin.maps.surface import Surface

# Name, parent, start, end, radius. Those with a * are mirrored in x.
PARTS = [
    ("torso", None, (0, 0, 0.98), (0, 0, 1.36), 0.15),
    ("head", "torso", (0, 0, 1.5), (0, -0.02, 1.68), 0.085),
    ("nose", "head", (0, -0.08, 1.65), (0, -0.14, 1.64), 0.03),
    ("arm*", "torso", (0.13, 0, 1.4), (0.45, 0, 1.4), 0.05),
    ("forearm*", "arm*", (0.45, 0, 1.4), (0.76, 0, 1.4), 0.042),
    ("thigh*", "torso", (0.09, 0, 0.92), (0.13, 0, 0.5), 0.07),
    ("shin*", "thigh*", (0.13, 0, 0.5), (0.14, 0, 0.07), 0.055),
    ("foot*", "shin*", (0.14, 0, 0.05), (0.14, -0.19, 0.04), 0.04),
]
FINGERS = [
    (f"finger{n}*", "forearm*", (0.775, y, 1.4), (0.775 + reach, 2.4 * y, 1.4 + drop), 0.008)
    for n, (y, reach, drop) in enumerate(
        [(-0.03, 0.06, -0.03), (-0.011, 0.105, 0), (0.009, 0.115, 0), (0.028, 0.09, 0)]
    )
]
STRIDE = {
    "arm+": (0, 50, 0),
    "forearm+": (0, 0, -50),
    "arm-": (0, 35, 0),
    "thigh+": (-45, 0, 0),
    "shin+": (60, 0, 0),
    "thigh-": (20, 0, 0),
}


@dataclass
class Figure:
    surface: Surface
    rest: np.ndarray
    part: np.ndarray

    def turned(self, seed, scale=1.0):
        points = scale * Rotation.random(random_state=seed).apply(self.surface.vertices) + seed
        return Figure(Surface(points, self.surface.triangles), self.rest, self.part)


def capsule(start, end, radius, around):
    along = (end - start) / np.linalg.norm(end - start)
    across = np.cross(along, (0.1, 0.8, 0.5))
    across /= np.linalg.norm(across)
    arc = np.linspace(0.05, np.pi / 2, around // 4 + 1)
    steps = int(np.linalg.norm(end - start) / radius * around / 7) + 2
    rings = [(start - radius * np.cos(a) * along, radius * np.sin(a)) for a in arc[:-1]]
    rings += [(start + t * (end - start), radius) for t in np.linspace(0, 1, steps)]
    rings += [(end + radius * np.cos(a) * along, radius * np.sin(a)) for a in arc[-2::-1]]
    angles = np.arange(around)[:, None] * 2 * np.pi / around
    circle = np.cos(angles) * across + np.sin(angles) * np.cross(along, across)
    points = np.concatenate([centre + size * circle for centre, size in rings])
    here = np.arange(len(points)).reshape(-1, around)
    beside = np.roll(here, -1, axis=1)
    faces = [(here[:-1], beside[:-1], beside[1:]), (here[:-1], beside[1:], here[1:])]
    return points, np.concatenate([np.stack(face, axis=-1).reshape(-1, 3) for face in faces])


def figure(pose=None, around=12, girth=1.0, parts=PARTS):
    """`pose` gives parts a turn in degrees; a name ends in + on the left and - on the right."""
    placed, vertices, rest, triangles, names = {}, [], [], [], []
    for name, parent, start, end, radius in parts:
        for side, sign in (("+", 1), ("-", -1)) if "*" in name else (("", 1),):
            own = name.replace("*", side)
            head, tail = np.array([start, end], float) * (sign, 1, 1)
            above, offset = placed[parent.replace("*", side)] if parent else (np.eye(3), 0)
            turn = Rotation.from_rotvec((pose or {}).get(own, (0, 0, 0)), degrees=True)
            turn = above @ turn.as_matrix()
            placed[own] = turn, above @ head + offset - turn @ head
            points, faces = capsule(head, tail, radius, around)
            axis = (tail - head) / np.linalg.norm(tail - head)
            outward = points - head - np.outer((points - head) @ axis, axis)
            triangles.append(faces + len(names))
            vertices.append((points + (girth - 1) * outward) @ turn.T + placed[own][1])
            rest.append(points)
            names += [own] * len(points)
    surface = Surface(np.concatenate(vertices), np.concatenate(triangles))
    return Figure(surface, np.concatenate(rest), np.array(names))


def miss_m(points, source, target):
    """How far, at rest, each target vertex's match is from the vertex itself."""
    return np.linalg.norm(points.interpolate(source.rest) - target.rest, axis=1)


def sphere(around=32):
    points, triangles = capsule(np.zeros(3), np.array([0, 0, 1e-3]), 1.0, around)
    return Surface(points, triangles)


def write_off(path, surface):
    lines = ["OFF", f"{len(surface)} {len(surface.triangles)} 0"]
    lines += [" ".join(map(repr, point)) for point in surface.vertices.tolist()]
    lines += [f"3 {a} {b} {c}" for a, b, c in surface.triangles]
    path.write_text("\n".join(lines) + "\n")
    return path
