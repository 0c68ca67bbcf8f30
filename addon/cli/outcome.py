"""What a command hands back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..checks.findings import Problem, Report, Verdict
from ..reports.json_report import report_fields


@dataclass(frozen=True)
class Outcome:
    text: str
    """For people. `errors` are printed after it, so it need not repeat them."""
    verdict: Verdict = "pass"
    """Sets the exit code. Any entry in `errors` makes it "error"."""
    fields: Mapping[str, object] = field(default_factory=dict)
    """For `--json`, beside `schema`, `verdict` and `errors`."""
    errors: tuple[Problem, ...] = ()

    @classmethod
    def of(cls, report: Report, text: str, **fields: object) -> "Outcome":
        return cls(text, report.verdict, {**report_fields(report), **fields}, report.errors)
