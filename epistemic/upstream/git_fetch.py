"""Reads an ARA from a git URL. Nothing is checked out, so no hook, filter or submodule of the source runs."""

import os
import re
import signal
import subprocess
import tempfile
from contextlib import suppress
from urllib.parse import urlsplit

from epistemic.importers.folder import is_ara, printable
from epistemic.model.ara_files import File, Mode
from epistemic.model.diagnostics import EpistemicError
from epistemic.upstream.pinned_files import is_wanted, past_limit, refuse_past_limits

TIMEOUT_SECONDS = 120
_PROTOCOLS = ("https", "http", "ssh", "git", "file")
_SCP_STYLE = re.compile(r"[\w][\w.-]*@[\w][\w.-]*:(?!-)[^\s:@]+")
_REF = re.compile(r"\w[\w./+@-]*")
_MODES = {b"100644": Mode.FILE, b"100755": Mode.FILE, b"120000": Mode.LINK}
_LONGEST_LISTING = 32 * 2**20  # bytes; a few nested trees can name billions of files
# Inside a hook, git sets these to the repository that the hook belongs to.
_REPOSITORY_VARIABLES = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|\w*OBJECT_DIR\w*)")


def is_git_url(source: str) -> bool:
    return source.lower().startswith(tuple(f"{name}://" for name in _PROTOCOLS)) or bool(
        _SCP_STYLE.fullmatch(source)
    )


def without_credentials(url: str) -> str:
    """Over HTTP a token may stand as the user's name, or in the query. Over SSH the name is no secret."""
    if _SCP_STYLE.fullmatch(url) or url.lower().startswith("file:///"):
        return url
    try:
        parts = urlsplit(url)
        user, _, host = parts.netloc.rpartition("@")
        is_clear = parts.port != 0 and "@" not in parts.path + parts.query + parts.fragment
    except ValueError:
        is_clear = False
    if not is_clear or host.startswith("-") or user.startswith("-"):
        hint = "Percent-encode any @ / ? # in a password, and give a branch with --ref."
        raise EpistemicError("unsafe-source", "this git URL can't be read.", hint)
    name = f"{user.partition(':')[0]}@" if user and parts.scheme == "ssh" else ""
    return f"{parts.scheme}://{name}{host}{parts.path}"


def fetch_files(url: str, ref: str, subfolder: str) -> tuple[str, str, list[File]]:
    """The commit, the ARA's folder within it, and the wanted files of that folder."""
    if ref and not _REF.fullmatch(ref):
        raise EpistemicError("unsafe-source", f"{ref!r} is no branch, tag or commit.", "Correct --ref.")
    with tempfile.TemporaryDirectory(prefix="epistemic-") as folder:
        git = _BareRepository(folder, url)
        commit = git.fetch(ref or "HEAD")
        subfolder = subfolder or git.ara_folder(commit)
        return commit, subfolder, git.wanted_files(f"{commit}:{subfolder}")


class _BareRepository:
    """An empty repository of our own, to fetch into."""

    def __init__(self, folder: str, url: str) -> None:
        self._folder, self._url = folder, url
        self._environment = {k: v for k, v in os.environ.items() if not _REPOSITORY_VARIABLES.fullmatch(k)}
        self._environment |= {"GIT_ALLOW_PROTOCOL": ":".join(_PROTOCOLS), "GIT_TERMINAL_PROMPT": "0"}
        self._run("init", "--bare", "--template=")

    def fetch(self, ref: str) -> str:
        fetch, name = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules"), "FETCH_HEAD"
        try:
            self._run(*fetch, "--depth=1", "--", self._url, ref)
        except EpistemicError as error:
            if error.code != "bad-source" or not re.fullmatch(r"[0-9a-f]{4,64}", ref):
                raise
            # A server finds no commit by the start of its id, and may serve only the tips of its branches.
            self._run(*fetch, "--", self._url, "+refs/heads/*:refs/heads/*")
            name = ref
        return self._run("rev-parse", "--verify", f"{name}^{{commit}}").decode().strip()

    def ara_folder(self, commit: str) -> str:
        names = [os.fsdecode(name) for name in self._run("ls-tree", "--name-only", "-z", commit).split(b"\0")]
        return "ara" if "ara" in names and not is_ara(names) else ""

    def wanted_files(self, tree: str) -> list[File]:
        listed = {}
        for row in self._listing(tree).split(b"\0")[:-1]:
            facts, _, name = row.partition(b"\t")
            mode, _, blob, size = facts.split()
            if mode in _MODES and is_wanted(path := printable(os.fsdecode(name))):
                listed[path] = (_MODES[mode], blob, int(size))
        refuse_past_limits({path: size for path, (_, _, size) in listed.items()})
        output = self._run(
            "cat-file", "--batch", given=b"".join(blob + b"\n" for _, blob, _ in listed.values())
        )
        files, at = [], 0
        for path, (kind, _, length) in listed.items():
            start = output.index(b"\n", at) + 1
            files.append(File(path, output[start : start + length], kind))
            at = start + length + 1
        return files

    def _listing(self, tree: str) -> bytes:
        with self._start("ls-tree", "-r", "-l", "-z", tree) as process:
            assert process.stdout
            listing = process.stdout.read(_LONGEST_LISTING + 1)
            if len(listing) > _LONGEST_LISTING:
                process.kill()
                raise past_limit(f"{_LONGEST_LISTING // 2**20} MiB of file names")
        if process.returncode:
            message = f"the repository has no folder {tree.partition(':')[2]}."
            raise EpistemicError("bad-source", message, "Correct --subfolder.")
        return listing

    def _run(self, *arguments: str, given: bytes = b"") -> bytes:
        with self._start(*arguments) as process:
            try:
                output, errors = process.communicate(given, TIMEOUT_SECONDS)
            except BaseException as error:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)  # with its helpers, which hold the pipes open
                if isinstance(error, subprocess.TimeoutExpired):
                    raise past_limit(f"{TIMEOUT_SECONDS} seconds to fetch") from None
                raise
        if process.returncode:
            said = errors.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
            said = re.sub(r"://\S*@|\?\S+", lambda found: "://" * (found[0][0] == ":"), said)  # credentials
            hint = "Check the URL and the ref, and that git can fetch it without asking for a password."
            raise EpistemicError("bad-source", f"git can't read the source: {said.rstrip('.')}.", hint)
        return output

    def _start(self, *arguments: str) -> "subprocess.Popen[bytes]":
        command = ["git", f"--git-dir={self._folder}", "-c", f"core.hooksPath={os.devnull}"]
        command += ["-c", "gc.auto=0", "-c", "maintenance.auto=false", *arguments]
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, env=self._environment, start_new_session=True
            )
        except (OSError, ValueError):
            raise EpistemicError(
                "git-error", "git could not be run.", "Install it, or use a folder."
            ) from None
