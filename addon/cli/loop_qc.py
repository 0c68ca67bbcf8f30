"""`loop-qc`."""

from argparse import ArgumentParser, Namespace

from ..checks.loop_settings import LOOP_CHECKS, LoopSettings
from ..jobs.loop_qc import judge_file
from ..reports import loop_text
from . import arguments
from .outcome import Outcome


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_source(parser)
    add_limits(parser)
    parser.add_argument(
        "--root-motion",
        action="store_true",
        help="the engine extracts root motion: judge in the root's own heading",
    )
    parser.add_argument(
        "--top",
        type=arguments.count,
        default=8,
        metavar="N",
        help="how many of the worst bones to list (default: 8)",
    )
    arguments.add_roles(parser)
    arguments.add_reading(parser)


def add_limits(parser: ArgumentParser) -> None:
    """The flags of `settings`, but for `--root-motion`, which each command words its own way."""
    group = parser.add_argument_group("loop limits")
    for flag, meaning in (
        ("--pose-deg", "largest rotation between a bone's last and first key"),
        ("--vel-deg", "hard limit on the change of angular velocity, per frame at 30 fps"),
        ("--drift-cm", "largest jump of the pelvis, or of any bone against its parent"),
        ("--scale-pct", "largest change of a bone's scale"),
        ("--shape-weight", "largest change of a shape key"),
    ):
        default = getattr(LoopSettings, flag[2:].replace("-", "_"))
        shown = "over 3 and out of character for the clip" if default is None else f"{default:g}"
        group.add_argument(
            flag,
            type=arguments.non_negative,
            default=default,
            metavar="N",
            help=f"{meaning} (default: {shown})",
        )
    group.add_argument(
        "--ends",
        choices=("closed", "open"),
        default="closed",
        help="closed: the last key should repeat the first, as engines want (default);"
        " open: the player gives the last frame its own time",
    )
    arguments.add_ignore(group, LOOP_CHECKS)


def settings(args: Namespace) -> LoopSettings:
    return LoopSettings(
        pose_deg=args.pose_deg,
        vel_deg=args.vel_deg,
        drift_cm=args.drift_cm,
        root_motion=args.root_motion,
        ends=args.ends,
        ignore=tuple(args.ignore),
        scale_pct=args.scale_pct,
        shape_weight=args.shape_weight,
    )


def run(args: Namespace) -> Outcome:
    report = judge_file(
        args.src,
        arguments.selection(args),
        settings(args),
        arguments.read_options(args),
        arguments.roles(args),
    )
    return Outcome.of(report, loop_text.render(report.clips, args.top))
