"""Each clip's class: from its folder, from its name, or from a table."""

import csv
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .. import files
from ..errors import MotionwrightError
from ..motion.arrays import Ints

RULES = ("folder", "prefix", "name")
_WHOLE = re.compile(r"-?[0-9]{1,18}")


@dataclass(frozen=True)
class Labels:
    rule: str = "table"
    """One of `RULES`, or "table"."""
    table: Mapping[str, str] = field(default_factory=dict)

    def of(self, file: str, clip: str, name: str) -> str:
        """The label of `clip` from `file`, which the dataset calls `name`."""
        path, clip = Path(file), clip.rpartition("|")[2]
        if self.rule == "folder":
            return path.absolute().parent.name
        if self.rule == "prefix":
            return re.split(r"[_\-. ]", clip)[0]
        if self.rule == "name":
            return clip
        for key in (name, clip, path.name, path.stem):
            if key in self.table:
                return self.table[key]
        raise MotionwrightError(f"the table of labels has no row for {name!r}", file)


def read_labels(path: files.PathLike) -> Labels:
    """A JSON object, or rows of a clip's or file's name and its label, with or without a header."""
    text = files.read_text(path).strip()
    try:
        if text.startswith("{"):
            rows = [[name, str(label)] for name, label in json.loads(text).items()]
        else:
            first = text.partition("\n")[0]
            delimiter = max(",;\t", key=first.count)
            rows = [row for row in csv.reader(text.split("\n"), delimiter=delimiter) if any(row)]
    except (ValueError, RecursionError, csv.Error) as error:
        raise MotionwrightError(f"not a table of labels: {error}", path) from None
    table: dict[str, str] = {}
    for number, row in enumerate(rows, 1):
        if len(row) < 2 or not row[1].strip():
            raise MotionwrightError(f"row {number} needs a name and a label", path)
        name, label = row[0].strip(), row[1].strip()
        if table.setdefault(name, label) != label:
            raise MotionwrightError(f"{name!r} has two labels: {table[name]} and {label}", path)
    return Labels(table=table)


def numbered(labels: Sequence[str], rule: str) -> tuple[Ints, list[str] | None]:
    """A table's whole numbers as they are; other labels as indices into their sorted names."""
    if rule == "table" and all(_WHOLE.fullmatch(label) for label in labels):
        return np.array([int(label) for label in labels], dtype=np.int64), None
    names = sorted(set(labels))
    index = {name: at for at, name in enumerate(names)}
    return np.array([index[label] for label in labels], dtype=np.int64), names
