"""Follows each page of the manual in an empty folder, and compares what it prints with the page.

- A block that is introduced as "Save this as `NAME`" becomes that file.
- In a `console` block, each command after `$` must print what follows it. `…` stands for any text.
- An `sh` block that holds only `tabrl` commands must succeed.
- `python` blocks share their variables, and a `text` block right after one is what it prints.
"""

import os
import re
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).parents[4]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(.*?)^```(\w*)\n(.*?)^```\n", re.DOTALL | re.MULTILINE)


def shell(command: str) -> tuple[bool, str]:
    """Whether `command` succeeds, and all that it prints."""
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    done = subprocess.run(
        ["bash", "-ec", command.replace("cargo run --release --", "tabrl")],
        env={**os.environ, "PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    return done.returncode == 0, done.stdout


def assert_shows(shown: str, printed: str) -> None:
    pattern = ".*".join(map(re.escape, re.split("…\n?", shown.rstrip())))
    assert re.fullmatch(pattern, printed.rstrip(), re.DOTALL), f"{shown}\nis now\n\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_print_what_the_page_shows(
    page: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.chdir(tmp_path)
    variables: dict[str, Any] = {}
    previous = printed = ""
    for prose, language, block in BLOCK.findall(page.read_text()):
        if name := re.search(r"Save this as `(.+?)`", prose):
            Path(name[1]).write_text(block)
        elif language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
                succeeds, printed = shell(command)
                assert succeeds != shown.startswith("error:"), printed
                assert_shows(shown, printed)
        elif language == "sh" and all(line.startswith("tabrl ") for line in block.splitlines()):
            succeeds, printed = shell(block)
            assert succeeds, printed
        elif language == "python":
            exec(block, variables)
            printed = capsys.readouterr().out
        elif language == "text" and previous == "python" and not prose.strip():
            assert_shows(block, printed)
        previous = language


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page: Path) -> None:
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings]
