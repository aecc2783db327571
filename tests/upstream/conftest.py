"""Small labs, each an ARA in a folder of its own."""

import subprocess

import pytest

import epistemic

TREE = "tree:\n  - id: N01\n    type: experiment\n    title: A first run\n    result: The loss rose.\n"
CLAIMS = "logic/claims.md"


def claim(number, rests_on="", status="supported", statement=None, more=""):
    return (
        f"## C{number:02}: Finding {number}\n"
        f"- **Statement**: {statement or f'Finding {number} holds.'}\n"
        "- **Conditions**: Small models.\n"
        f"- **Status**: {status}\n"
        "- **Falsification**: A run that says otherwise.\n"
        f"{more}- **Proof**: N01\n"
        f"- **Dependencies**: [{rests_on}]\n\n"
    )


class Lab:
    def __init__(self, folder):
        self.folder, self.store = folder, epistemic.open(folder)

    def __fspath__(self):
        return str(self.folder)

    __str__ = __fspath__

    def ask(self, query):
        """The rows' ids, with the name of any ARA but this one."""
        rows = self.store.query(query).rows
        return [row["id"] if row["ara"] == self.folder.name else f"{row['ara']}:{row['id']}" for row in rows]

    def findings(self, *codes):
        return [found.message for found in self.store.check() if not codes or found.code in codes]

    def rest(self, id, *premises):
        self.store.revise(id, {"depends_on": list(premises)}, signal="dependency-change", because="N01")

    def refute(self, id, **more):
        self.store.refute(id, because="N01", signal="user-directive", provenance="user", **more)

    def edit(self, old, new, path=CLAIMS):
        text = self.read(path)
        assert old in text
        (self.folder / path).write_text(text.replace(old, new, 1), "utf-8")

    def read(self, path=CLAIMS):
        return (self.folder / path).read_text("utf-8")

    def files(self):
        paths = (path for path in self.folder.rglob("*") if path.is_file())
        named = {path.relative_to(self.folder).as_posix(): path for path in paths}
        return {name: path.read_bytes() for name, path in named.items() if not name.startswith(".")}


def git(folder, *words):
    command = ["git", "-C", folder, "-c", "user.name=lab", "-c", "user.email=lab@example.org", *words]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def publish(folder):
    for words in (("init", "-b", "main"), ("add", "."), ("commit", "-m", "First")):
        git(folder, *words)
    return folder.as_uri()


def refusal(call, *arguments, **options):
    with pytest.raises(epistemic.EpistemicError) as raised:
        call(*arguments, **options)
    return raised.value


@pytest.fixture
def lab(make_ara):
    def make(name, *claims, files=()):
        own = {CLAIMS: "# Claims\n\n" + "".join(claims), "trace/exploration_tree.yaml": TREE}
        return Lab(make_ara(own | dict(files), name))

    return make


@pytest.fixture
def theirs(lab):
    return lab("theirs", claim(1, more="- **Falsified when**: `loss > 4`\n"), claim(2, "C01"), claim(3))


@pytest.fixture
def ours(lab, theirs):
    """C02 rests on C01, C01 on lab:C02, and that on lab:C01."""
    ours = lab("ours", claim(1), claim(2, "C01"), claim(3))
    ours.store.use(theirs, "lab")
    ours.rest("C01", "lab:C02")
    return ours
