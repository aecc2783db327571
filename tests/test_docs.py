"""The docs are true: their examples run and print what is shown, and they leave nothing public out.

Each page runs top to bottom in one fresh copy of the example. In a shown output, spacing is ignored,
lines may be left out, and `…` stands for anything. A block marked `sh` shows no output, and each of its
lines must succeed; Claude is a stub there, and a database's URL a scratch store. Only `make` and `pip` are
not run, and what they name must exist. A `python` block that starts with `# NAME.py` is saved as that file.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from epistemic.api import Store
from epistemic.cli import commands
from epistemic.cli.argument_parsing import parse, parser_for
from tests.agent.conftest import claude, no_real_service  # noqa: F401
from tests.docs_scenes import SCENES

ROOT = Path(__file__).parent.parent
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
}
MANUAL = "\n".join(PAGES.values())
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
STEP = re.compile(r"^(\$|epistemic>) (.*)\n((?:(?!\$ |epistemic> ).*\n)*)", re.MULTILINE)
QUERY = re.compile(
    r"(which|what|how many|count|show|why|path from|history of|claims|nodes) (?!.*(…|[A-Z]{2}|<)).+"
)
REFUSAL = re.compile(r"^(?:\S+: )?([a-z]+(?:-[a-z]+)*): ", re.MULTILINE)
SHELL_PROGRAMS = ("epistemic", "git", "echo", "printf", "eval", "mkdir", "rm")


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


def lines_of(script):
    return [line for line in script.replace("\\\n", " ").split("\n") if shlex.split(line, comments=True)]


def run_line(request, line):
    line = re.sub(r"postgres(ql)?://\S+", "scratch.db", re.sub(r"--port \d+", "--port 0", line))
    program, *arguments = shlex.split(line, comments=True)
    if program == "make":
        targets = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(encoding="utf-8"), re.MULTILINE)
        assert arguments[0] in targets
    elif program == "pip":
        project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
        extras = ["", *(f"[{extra}]" for extra in project["optional-dependencies"])]
        ours = [name + extra for name in (project["name"], ".") for extra in extras]
        tested = [re.match(r"[\w-]+", each)[0] for each in project["optional-dependencies"]["test"]]
        assert arguments[-1] in ours + tested
    elif program == "cd":
        request.getfixturevalue("monkeypatch").chdir(*arguments)
    elif program == "export":
        request.getfixturevalue("monkeypatch").setenv(*arguments[0].split("=", 1))
    elif program == "epistemic" and arguments[0] != "mcp" and not {"|", ">", "&&"} & set(arguments):
        code, out, err = request.getfixturevalue("cli")(*arguments)
        assert code == 0 or (code, arguments[0]) == (1, "validate"), f"`{line}` prints:\n{out}{err}"
    else:
        assert program in SHELL_PROGRAMS, f"`{line}` is no example to run"
        run_in_a_shell(line)


def run_in_a_shell(line):
    shell = next(iter(re.findall(r"completion (\w+)", line)), "bash")
    if shutil.which(shell):
        prelude = {"bash": "set -o pipefail", "zsh": "autoload compinit; compinit -u", "fish": "true"}[shell]
        places = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": os.getcwd(),
        }
        script = [shell, "-c", f"{prelude}; {line}"]
        done = subprocess.run(script, env=os.environ | places, input="", capture_output=True, text=True)
        told = done.stdout + done.stderr
        # The page's git merge is meant to stop at a conflict, which the next lines settle.
        assert done.returncode == 0 or (line.startswith("git merge") and "CONFLICT" in told), (
            f"`{line}` prints:\n{told}"
        )
        assert '{"error"' not in told, f"`{line}` prints:\n{told}"


def run_yaml(cli, block):
    """A CI system's file has its commands run. Any other is a checks file, whose clauses must parse."""
    entries = yaml.safe_load(block)
    if lines := re.findall(r"\bepistemic ([a-z].*)", block):
        for line in lines:
            assert cli(*shlex.split(line)).code in (0, 1), line
    else:
        Path("shown.yaml").write_text(block, encoding="utf-8")
        verdicts = cli("validate", "new_runs.csv", "--checks", "shown.yaml", "--json").json["verdicts"]
        outcomes = {verdict["id"]: verdict["verdict"] for verdict in verdicts}
        assert not {outcomes[id] for id in entries} & {"unchecked", "error"}, verdicts


def run_markdown(cli, make_ara, block):
    answer = cli("query", "claims", "--json", "--ara", make_ara({"logic/claims.md": block}, "shown")).json
    assert answer["rows"] and not answer["diagnostics"]


# The tutorial's study is written by MLflow itself, which is slow to start.
@pytest.mark.parametrize(
    "page", [pytest.param(page, marks=[pytest.mark.slow] * (page == "docs/tutorial.md")) for page in PAGES]
)
def test_the_examples_run_and_print_what_is_shown(page, example, cli, make_ara, monkeypatch, request):
    monkeypatch.chdir(example.parent)
    monkeypatch.setattr(sys, "path", list(sys.path))  # an environment's folder is added to it
    namespace, scene = {}, SCENES.get(page)
    for language, block in BLOCK.findall(PAGES[page]):
        if language == "python" and (script := re.match(r"# (\w+\.py)\n", block)):
            Path(script[1]).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(compile(block, page, "exec"), namespace)
        elif language == "sh":
            if scene:
                scene(request)
                scene = None
            for line in lines_of(block):
                run_line(request, line)
        elif language == "yaml":
            run_yaml(cli, block)
        elif language == "markdown":
            run_markdown(cli, make_ara, block)
        else:
            for prompt, line, shown in STEP.findall(block.replace("\\\n", " ")):
                run_step(cli, prompt, line, shown)


@pytest.mark.parametrize("page", PAGES)
def test_the_queries_in_prose_and_tables_are_answered(page, example, cli):
    queries = [span for span in spans_of(page) if QUERY.fullmatch(span)]
    replies = cli("repl", "--ara", example, "--json", stdin="\n".join(queries)).out.splitlines()
    for query, reply in zip(queries, map(json.loads, replies), strict=True):
        # Prose may speak of another ARA's entries, or name a form by its first words.
        if error := reply.get("error"):
            assert error["code"] == "unknown-id" or error["span"][0] >= len(query), (query, error)


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_in_prose_and_tables_exist(page):
    for span in spans_of(page):
        if named := re.match(r"epistemic ([a-z]+)", span):
            assert named[1] in commands.NAMES, span
            assert set(re.findall(r"--[a-z-]+", span)) <= options_of(named[1]), span


@pytest.mark.parametrize("name", commands.NAMES)
def test_the_examples_in_help_parse(name):
    for parser in parsers_of(name):
        script = "\n".join(re.findall(r"^epistemic (?:.*\\\n)*.*", parser.description, re.MULTILINE))
        for line in lines_of(script):
            _, command, *words = shlex.split(line)
            assert parse(command, words).json == ("--json" in words)


def spans_of(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", BLOCK.sub("", PAGES[page]))]


def parsers_of(name):
    parser = parser_for(name)
    nested = (action.choices for action in parser._actions if isinstance(action.choices, dict))
    return [parser, *(subparser for choices in nested for subparser in choices.values())]


def options_of(name):
    return {flag for parser in parsers_of(name) for flag in re.findall(r"--[a-z-]+", parser.format_help())}


def test_an_output_that_was_not_printed_is_noticed():
    printed = " id   title\n C03  Warmup helps\n C08  No warmup\n"
    assert first_line_missing("id title\nC08 No …\n", printed) is None
    assert first_line_missing("C08 …\nC03 …\n", printed) == "C03 …"
    assert first_line_missing("C03 Warmup\n", printed) == "C03 Warmup"


@pytest.mark.parametrize("name", commands.NAMES)
def test_every_command_and_option_is_documented(name):
    assert f"`epistemic {name}" in PAGES["docs/reference/cli.md"]
    assert options_of(name) - set(re.findall(r"--[a-z-]+", MANUAL)) == set()


def test_every_public_method_is_documented():
    public = {name for name in dir(Store) if not name.startswith("_")} - {"workspace"}  # for our own doors
    assert public - set(re.findall(r"\.(\w+)", PAGES["docs/reference/python.md"])) == set()


def links_of(page):
    """Each link into the repository, as a path and an anchor."""
    prose = re.sub(r"`[^`]+`", "", BLOCK.sub("", PAGES[page]))
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose):
        yield ((ROOT / page).parent / target if target else ROOT / page).resolve(), anchor


def anchors_of(file):
    headings = re.findall(r"^#+ (.+)", BLOCK.sub("", file.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_and_their_anchors_lead_somewhere(page):
    for file, anchor in links_of(page):
        assert file.exists(), file
        assert not anchor or anchor in anchors_of(file), f"{file}#{anchor}"


def test_the_readme_or_an_index_lists_every_page():
    listed = {file for page in PAGES if page.endswith("README.md") for file, _ in links_of(page)}
    assert [page for page in PAGES if page != "README.md" and (ROOT / page).resolve() not in listed] == []
