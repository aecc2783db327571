"""The docs are true: their examples run and print what is shown, and they leave nothing public out.

Each page runs top to bottom in one fresh copy of the example. In a shown output, spacing is ignored,
lines may be left out, and `…` stands for anything. Blocks marked `sh` are not run.
"""

import re
import shlex
from pathlib import Path

import pytest

from epistemic.api import Store
from epistemic.cli import commands
from epistemic.cli.parsing import parser_for

ROOT = Path(__file__).parent.parent
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
}
MANUAL = "\n".join(PAGES.values())
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
STEP = re.compile(r"^(\$|epistemic>) (.*)\n((?:(?!\$ |epistemic> ).*\n)*)", re.MULTILINE)
REFUSAL = re.compile(r"^(?:\S+: )?([a-z]+(?:-[a-z]+)*): ", re.MULTILINE)


def first_line_missing(shown, printed):
    remaining = iter("".join(line.split()) for line in printed.split("\n"))
    for line in filter(str.strip, shown.split("\n")):
        pattern = ".*".join(map(re.escape, "".join(line.split()).split("…")))
        if not any(re.fullmatch(pattern, candidate) for candidate in remaining):
            return line
    return None


def run_step(cli, prompt, line, shown):
    if prompt == "$":
        program, *arguments = shlex.split(line, comments=True)
        assert program == "epistemic", f"put `{line}` in a block marked sh"
        code, out, err = cli(*arguments)
    else:
        code, out, err = cli("repl", stdin=line)
    printed = out + err
    if code == 2 or (prompt != "$" and not out):
        assert shown.strip(), f"`{line}` is refused:\n{printed}"
        assert all(f"{code}:" in shown for code in REFUSAL.findall(err)), f"`{line}` is refused:\n{printed}"
    assert first_line_missing(shown, printed) is None, f"`{line}` prints:\n{printed}"


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run_and_print_what_is_shown(page, example, cli, monkeypatch):
    monkeypatch.chdir(example.parent)
    namespace = {}
    for language, block in BLOCK.findall(PAGES[page]):
        if language == "python":
            exec(compile(block, page, "exec"), namespace)
        elif language != "sh":
            for prompt, line, shown in STEP.findall(block):
                run_step(cli, prompt, line, shown)


def test_an_output_that_was_not_printed_is_noticed():
    printed = " id   title\n C03  Warmup helps\n C08  No warmup\n"
    assert first_line_missing("id title\nC08 No …\n", printed) is None
    assert first_line_missing("C08 …\nC03 …\n", printed) == "C03 …"
    assert first_line_missing("C03 Warmup\n", printed) == "C03 Warmup"


@pytest.mark.parametrize("name", commands.NAMES)
def test_every_command_and_option_is_documented(name):
    assert f"`epistemic {name}" in PAGES["docs/cli.md"]
    options = set(re.findall(r"--[a-z-]+", parser_for(name).format_usage()))
    assert options - set(re.findall(r"--[a-z-]+", MANUAL)) == set()


def test_every_public_method_is_documented():
    public = {name for name in dir(Store) if not name.startswith("_")} - {"workspace"}  # for our own doors
    assert public - set(re.findall(r"\.(\w+)", PAGES["docs/python.md"])) == set()


@pytest.mark.parametrize("page", PAGES)
def test_links_between_pages_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+\.md)(?:#[^)]*)?\)", BLOCK.sub("", PAGES[page]))
    assert [target for target in targets if not (ROOT / page).parent.joinpath(target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if page != "README.md" and f"({page})" not in PAGES["README.md"]] == []
