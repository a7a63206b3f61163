"""The manual's links lead somewhere, and its commands and options exist."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from sherdlab.cli import app

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def prose_of(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_a_heading(page):
    for file, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', prose_of(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose_of(target))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], file


def test_every_example_uses_commands_and_options_that_exist():
    blocks = (block for page in PAGES for block in re.findall(r"(?s)```sh\n(.*?)```", page.read_text()))
    lines = [line for block in blocks for line in re.findall(r"(?m)^sherdlab\b(.*)", block.replace("\\\n", ""))]
    assert len(lines) > 30

    for line in lines:
        command, words = typer.main.get_command(app), shlex.split(line, comments=True)
        while words and not words[0].startswith("-") and hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= known, line
