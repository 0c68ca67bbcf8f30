"""From a folder of BVH, glTF, FBX and .blend files to a PyTorch batch with its mask.

python examples/pytorch_batch.py FOLDER [--out F] [--recipe F]        (needs torch)
"""

import argparse
import subprocess
import sys

import pybvh_ml
import torch
from pybvh_ml.torch import MotionDataset, collate_motion_batch

from motionwright import load_pipeline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--out", default="out/train.npz")
    parser.add_argument("--recipe", help="saved from the Augment panel (default: the standard one)")
    args = parser.parse_args()

    # Once: every clip onto one skeleton, at one rate, in one file.
    command = ["dataset", args.folder, "--out", args.out, "--harmonize", "--fps", "30"]
    options = ["--skip-unreadable", "--on-incompatible", "drop", "--label-by", "prefix"]
    subprocess.run([sys.executable, "-m", "motionwright", *command, *options], check=True)

    # For training: pybvh-ml's own loader, with the augmentation that the panel previews.
    stored = pybvh_ml.load_preprocessed(args.out)
    augmentation = load_pipeline(args.recipe, stored)
    clips = MotionDataset.from_preprocessed(stored, augmentation=augmentation, seed=0)
    loader = torch.utils.data.DataLoader(clips, batch_size=8, collate_fn=collate_motion_batch)
    mean, std = (torch.tensor(stored[key], dtype=torch.float32) for key in ("mean", "std"))

    clips.set_epoch(0)
    batch = next(iter(loader))
    mask = batch["mask"]  # (clips, frames), True where a frame is real
    data = (batch["data"] - mean) / std * mask[..., None]  # (clips, frames, channels)
    print(f"data {tuple(data.shape)}, mask {tuple(mask.shape)}")
    print(f"lengths {batch['lengths'].tolist()}, real frames {int(mask.sum())}")


if __name__ == "__main__":
    main()
