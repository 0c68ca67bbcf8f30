"""`harmonize`: bring clips to the same axes, rate, units and skeleton."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from ..jobs.harmonize import FORMATS, REPORT, harmonize_files
from ..learn.harmonize import Harmony
from . import console, intake, many_files
from .outcome import Outcome


def add_arguments(parser: ArgumentParser) -> None:
    many_files.add_paths(parser)
    parser.add_argument(
        "--out", required=True, metavar="DIR", help=f"the folder for the clips and {REPORT}"
    )
    parser.add_argument(
        "--format",
        type=str.lower,
        choices=FORMATS,
        default="bvh",
        help="bvh is plain, as pybvh reads it; glb keeps every channel (default: %(default)s)",
    )
    intake.add_intake(parser)


def run(args: Namespace) -> Outcome:
    taken = intake.intake(args)
    if taken.harmony is None:  # asked for nothing in particular, it does everything
        harmony = Harmony(retarget=args.retarget)
        taken = replace(taken, harmony=harmony, complete=True)
    with console.progress_bar() as progress:
        report, errors = harmonize_files(args.paths, args.out, taken, args.format, progress)
    head = f"Wrote {intake.counted(len(report['clips']), 'clip')} to {args.out}"
    text = "\n".join([head, *intake.notes(report, taken)])
    return Outcome(text, fields={"out": args.out, **report}, errors=tuple(errors))
