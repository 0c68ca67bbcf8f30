"""The manual against the product: its commands run, its links lead somewhere, its flags exist."""

import glob
import re
import runpy
import shlex
import shutil

import pytest

import motionwright
from motionwright.cli.main import COMMANDS, parser_for

from support import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
EXIT = re.compile(r"# exits (\d)")


def commands(block):
    """Each `motionwright` command of a shell block, with the exit code that its comment gives."""
    for line in block.replace("\\\n", " ").splitlines():
        code = int(match[1]) if (match := EXIT.search(line)) else 0
        for part in line.split("&&"):
            words = shlex.split(part, comments=True)
            if words[:1] == ["motionwright"]:
                yield [hit for word in words[1:] for hit in expand(word)], code


def expand(word):
    return sorted(glob.glob(word)) or [word]  # noqa: PTH207 (a shell's expansion)


@pytest.mark.docs
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    pytest.importorskip("bpy", reason="some examples read a .blend")
    shutil.copytree(ROOT / "samples", tmp_path / "samples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            (tmp_path / "example.py").write_text(block, encoding="utf-8")
            names = runpy.run_path("example.py", names)
            continue
        for words, code in commands(block):
            result = run(*words)
            assert result.code == code, f"{shlex.join(words)}\n{result.out}{result.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles]
            assert anchor in slugs, f"{path}#{anchor}"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_and_flag_is_in_the_manual(command):
    assert f"`{command}`" in (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert (ROOT / "tools" / f"{command.replace('-', '_')}.py").exists()
    flags = set(re.findall(r"\[?(--[a-z][a-z-]+)", parser_for(command).format_usage()))
    assert {flag for flag in flags if not re.search(rf"{flag}(?![a-z-])", MANUAL)} == set()


def test_every_public_name_is_in_the_manual():
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    for name in motionwright.__all__:
        assert getattr(motionwright, name)
        assert re.search(rf"`{name}\b", page), name


def test_every_picture_is_used():
    pictures = (ROOT / "docs/images").glob("*.png")
    assert [picture.name for picture in pictures if picture.name not in MANUAL] == []
