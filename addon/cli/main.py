"""The entry point of every command: arguments in, an exit code out, whatever happens."""

import gc
import os
import sys
import traceback
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from .. import files
from ..errors import MotionwrightError
from ..progress import Cancelled
from ..version import __version__
from . import console

# Whatever needs numpy loads inside `main`, where a missing library is exit 2.
if TYPE_CHECKING:
    from .outcome import Outcome

COMMANDS = {
    "loop-qc": "judge whether a clip loops cleanly",
    "check": "judge the motion of every clip in files and folders",
    "export": "export, and keep the result only if it passes the checks",
    "loop-fix": "turn a clip or a long take into a clean loop",
    "fix": "remove spikes, jitter, rest frames and other faults",
    "convert": "write clips in another format",
    "augment": "write augmented draws of a clip",
    "harmonize": "bring clips to the same axes, rate, units and skeleton",
    "stats": "compute the mean and deviation of a set of clips",
    "dataset": "build a training set",
    "bake-bones": "bake a deforming mesh to bones and skin weights",
    "bake-helpers": "bake RBF helper bones to keys",
    "fit-helpers": "add helper bones that imitate a better deformation",
    "transfer": "carry skin weights and shape keys to another mesh",
}

_EXTRAS = {"h5py": "hdf5", "dask": "dask", "distributed": "dask", "bpy": "bpy"}
_LIBRARIES = {"scipy", "pybvh", "pybvh_ml", "robust_laplacian"}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise MotionwrightError(f"{message} (see `{self.prog} --help`)")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0 if it passed, 1 if a check failed, 2 if it could not judge."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if not words or words[0] not in COMMANDS:
            _overview().parse_args(words)
            return 2
        return _run(words[0], words[1:])
    except SystemExit as stop:
        return 0 if stop.code == 0 else 2  # 0 after --help or --version
    except MotionwrightError as error:
        console.write(f"error: {error}", sys.stderr)
    except BrokenPipeError:
        pass
    except BaseException:
        traceback.print_exc()
    return 2


def main_in_process() -> int:
    """`main`, for a process that does nothing else and can be tuned to start and end quickly."""
    if sys.argv[1:2] in (["loop-qc"], ["check"]):
        # The gates multiply small matrices only, and starting BLAS threads takes a tenth of a run.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # imports and parsed JSON are many objects, and none is garbage
    code = main()
    gc.freeze()  # spares the interpreter's last collection
    return code


def main_in_blender(argv: Sequence[str]) -> int:
    """`main`, keeping Blender's own last words from following the JSON on standard output."""
    code = main(argv)
    with suppress(MotionwrightError, OSError):
        if _json_path(list(argv)) == "-":
            os.dup2(2, 1)
    return code


def parser_for(command: str) -> ArgumentParser:
    parser = _Parser(prog=f"motionwright {command}", description=COMMANDS[command])
    module = import_module(f".{command.replace('-', '_')}", __package__)
    module.add_arguments(parser)
    _add_json(parser)
    parser.set_defaults(run=module.run)
    return parser


def _overview() -> ArgumentParser:
    parser = _Parser(prog="motionwright", description="Show, gate and fix character animation.")
    parser.add_argument("--version", action="version", version=f"motionwright {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def _add_json(parser: ArgumentParser) -> None:
    from .arguments import report_file

    parser.add_argument(
        "--json",
        type=report_file,
        metavar="F",
        help="write the result as JSON (-: standard output)",
    )


def _run(command: str, words: list[str]) -> int:
    from ..checks.findings import EXIT_CODES
    from ..reports import json_report

    json_path = _json_path(words)
    for_people = sys.stderr if json_path == "-" else sys.stdout
    with redirect_stdout(for_people):
        outcome = _outcome(command, words)
    if outcome.text:
        console.write(outcome.text, for_people)
    for problem in outcome.errors:
        console.write(f"error: {problem}", sys.stderr)
    verdict = "error" if outcome.errors else outcome.verdict
    if json_path:
        head: dict[str, object] = {"schema": json_report.SCHEMA, "verdict": verdict, "clips": []}
        errors = [vars(problem) for problem in outcome.errors]
        pieces = json_report.pieces({**head, **outcome.fields, "errors": errors})
        _write_json(json_path, (f"{piece}\n" for piece in pieces))
    return EXIT_CODES[verdict]


def _write_json(path: str, lines: Iterable[str]) -> None:
    if path == "-":
        sys.stdout.writelines(lines)
        sys.stdout.flush()
        return
    with files.atomic_path(path) as staged, staged.open("w", encoding="ascii") as stream:
        stream.writelines(lines)


def _json_path(words: list[str]) -> str | None:
    """Read `--json` apart from the rest, so that bad arguments replace a stale report too."""
    parser = _Parser(prog="motionwright", add_help=False, allow_abbrev=False)
    _add_json(parser)
    known, others = parser.parse_known_args(words)
    path: str | None = known.json
    if path and path != "-":
        for word in others:
            with suppress(OSError, ValueError):
                if Path(word.removeprefix("--src=")).samefile(path):
                    raise MotionwrightError("--json would overwrite this file", path)
    return path


def _outcome(command: str, words: list[str]) -> "Outcome":
    from ..checks.findings import Problem
    from .outcome import Outcome

    args = Namespace()
    try:
        parser = parser_for(command)
        parser.allow_abbrev = False  # an abbreviation would break when a flag is added
        outcome: Outcome = parser.parse_args(_with_axes_joined(words), args).run(args)
        return outcome
    except MotionwrightError as error:
        problem = Problem.of(error, _source(args))
    except (KeyboardInterrupt, Cancelled):
        problem = Problem(_source(args), "interrupted")
    except MemoryError:
        problem = Problem(_source(args), "ran out of memory")
    except Exception as error:
        problem = Problem(_source(args), _missing_library(error) or _crash(error))
    return Outcome("", "error", errors=(problem,))


def _with_axes_joined(words: list[str]) -> list[str]:
    """`--up -z` as `--up=-z`: argparse would take the axis for a flag."""
    joined: list[str] = []
    for word in words:
        if word.lower() in ("-x", "-y", "-z") and joined and joined[-1].startswith("--"):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _source(args: Namespace) -> str:
    return str(getattr(args, "src", None) or "")


def _missing_library(error: Exception) -> str | None:
    name = (error.name or "").partition(".")[0] if isinstance(error, ModuleNotFoundError) else ""
    if name in _EXTRAS:
        return f"this needs {name}: install Motionwright with pip, with its [{_EXTRAS[name]}] extra"
    if name in _LIBRARIES:
        return (
            f"this needs {name}: install the Motionwright extension in this Blender, which"
            " brings it, or install Motionwright with pip and run `motionwright` instead"
        )
    return None


def _crash(error: Exception) -> str:
    traceback.print_exception(error)
    return f"internal error: {type(error).__name__}: {error}"
