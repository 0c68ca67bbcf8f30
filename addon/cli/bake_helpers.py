"""`bake-helpers`: bake RBF helper bones to keys."""

from argparse import ArgumentParser, Namespace

from ..jobs.helpers import bake_helpers
from . import console
from .bake_bones import add_output
from .outcome import Outcome


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--src", required=True, metavar="F", help="a .blend with helper set-ups")
    add_output(parser)
    parser.add_argument("--name", metavar="CLIP", help="the one action to bake (default: all)")


def run(args: Namespace) -> Outcome:
    with console.progress_bar() as progress:
        fields = bake_helpers(args.src, args.out, args.name, progress)
    lines = [
        f"Baked {', '.join(fields['setups'])} into {', '.join(fields['actions'])}",
        *(f"warning: {warning}" for warning in fields["warnings"]),
        f"Wrote {args.out}",
    ]
    return Outcome("\n".join(lines), fields={"out": args.out, **fields})
