"""Several draws of one clip, posed a frame at a time."""

from dataclasses import dataclass, field

import numpy as np

from ...learn import augment
from ...learn.augment import Draw, Pivot, Sample
from ...learn.augment_pipeline import steps_for
from ...learn.recipe import Recipe, Step
from ...motion import kinematics
from ...motion.arrays import Floats
from ...motion.clip import Clip


@dataclass(frozen=True, eq=False)
class Ghosts:
    sample: Sample
    pivot: Pivot
    steps: tuple[Step, ...]
    stages: tuple[tuple[Draw, ...], ...]
    """For each ghost, its draw before the first step and after each."""
    _posed: dict[int, tuple[int, Clip, Floats]] = field(default_factory=dict)

    @property
    def draws(self) -> list[Draw]:
        return [stages[-1] for stages in self.stages]

    def frame_at(self, ghost: int, time_s: float) -> int:
        """The nearest of the draw's frames. Outside them it holds the nearer end."""
        clip = self.sample.clip
        return min(max(round((time_s - clip.times[0]) * clip.fps), 0), len(self.draws[ghost]) - 1)

    def pose(self, ghost: int, time_s: float) -> tuple[Clip, Floats]:
        """That frame as a clip, and its world matrices (J, 4, 4)."""
        frame = self.frame_at(ghost, time_s)
        if ghost not in self._posed or self._posed[ghost][0] != frame:
            clip = self.draws[ghost].clip(self.pivot, np.array([frame]))
            self._posed[ghost] = (frame, clip, kinematics.world_matrices(clip)[0])
        return self._posed[ghost][1:]

    def shift(self, ghost: int) -> Floats:
        """(3,) what takes a ghost to its place in a row beside the character."""
        sample = self.sample
        across = np.linalg.eigh(sample.mirror.plane)[1][:, 0] @ sample.rig.from_model.matrix.T
        across *= np.sign(across[np.argmax(np.abs(across))])
        start = kinematics.transform(self.draws[ghost].move(self.pivot), sample.start)
        spacing = 0.65 * sample.mirror.size * sample.rig.unit_m
        shift: Floats = sample.start - start + across * spacing * (ghost + 1)
        return shift


def build(
    sample: Sample,
    recipe: Recipe,
    seed: int,
    epoch: int,
    indices: range,
    pivot: Pivot,
    earlier: Ghosts | None = None,
) -> Ghosts:
    """The steps ahead of the one whose slider moved are taken from the `earlier` ghosts."""
    steps = steps_for(recipe, sample.mirror)
    kept: dict[tuple[int, int, int], tuple[Draw, ...]] = {}
    if earlier and earlier.sample is sample:
        pairs = zip((*steps, "end"), (*earlier.steps, "other end"), strict=False)
        same = next(at for at, (new, old) in enumerate(pairs) if new != old)
        kept = {(s[0].seed, s[0].epoch, s[0].index): s[: same + 1] for s in earlier.stages}
    ghosts = []
    for index in indices:
        stages = kept.get((seed, epoch, index)) or (augment.unchanged(sample, seed, epoch, index),)
        for step in steps[len(stages) - 1 :]:
            stages += (augment.advance(stages[-1], step),)
        ghosts.append(stages)
    return Ghosts(sample, pivot, steps, tuple(ghosts))
