"""The check after File > Export > glTF, which the add-on's top module hooks into that exporter."""

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Context, UILayout

from ...errors import MotionwrightError
from .. import preview
from . import settings, state


def draw(context: Context, layout: UILayout) -> None:
    """Our line in the exporter's options."""
    layout.prop(settings.of(context), "check_gltf", text="Check with Motionwright")


def after_export(export_settings: dict[str, Any]) -> None:
    """The exporter calls this just before it writes, and reports its log just after."""
    if not settings.of(bpy.context).check_gltf:
        return
    path, log = Path(export_settings["gltf_filepath"]), export_settings["log"]
    own_messages = log.messages
    log.messages = lambda: [*own_messages(), *_check(path)]


def _check(path: Path) -> list[tuple[str, str]]:
    """Kinds and texts for the exporter to report. An "ERROR" would make its operator raise."""
    from ...checks.config_file import find_config
    from ...checks.findings import Problem, Report
    from ...formats.selection import NoAnimation
    from ...jobs.check import CheckOptions, check_file

    context = bpy.context
    config = settings.config(context) or find_config(path) or find_config(bpy.data.filepath or path)
    report: Report
    try:
        report = check_file(path, CheckOptions(config, strict=settings.of(context).strict))
    except NoAnimation:
        return []
    except MotionwrightError as error:
        report = Report(errors=(Problem(str(path), str(error)),))
    outcome = state.remember(report, path, kept=True)
    preview.redraw()
    found = [f"{clip}: {finding.check}: {finding.message}" for clip, finding in outcome.findings]
    summary = ("INFO" if outcome.passed else "WARNING", f"Motionwright: {outcome.summary}")
    return [*(("WARNING", line) for line in (*found, *outcome.notes)), summary]
