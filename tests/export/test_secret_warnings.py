"""Files that look like secrets. The made-up keys are joined here, so that no scanner takes them for real."""

import pytest

from epistemic.export.secret_warnings import secret_warning
from epistemic.model.ara_files import File

FILLER = "a1B2" * 10


@pytest.mark.parametrize(
    "text",
    [
        "-----BEGIN OPENSSH " + "PRIVATE KEY-----", "key: sk-ant-" + FILLER, "ghp_" + FILLER, "hf_" + FILLER,
        "AKIA" + "A1" * 8, "postgresql://kim:tea4two@db/x", f"export WANDB_API_KEY={FILLER}",
        f'{{"password": "{FILLER}"}}',
    ],
)  # fmt: skip
def test_a_secret_is_found_and_not_repeated(text):
    warning = secret_warning(File("src/run.sh", f"first\n{text}\n".encode()))
    assert (warning.code, warning.line) == ("possible-secret", 2)
    assert text[-12:] not in str(warning)


@pytest.mark.parametrize(
    "text",
    [
        "task-" + FILLER, "api_key = os.environ['KEY']", "token = tokenizer_for_gpt2_small.encode(x)",
        "postgresql://kim:$PASSWORD@db", "postgresql://user:password@host", "http://localhost:8000/a@b",
        "max_token: 1000000000000000000",
    ],
)  # fmt: skip
def test_ordinary_text_passes(text):
    assert secret_warning(File("src/run.py", text.encode())) is None


@pytest.mark.parametrize(
    ("path", "warned"),
    [(".env", True), ("src/.env.local", True), ("keys/id_rsa", True), ("credentials.json", True),
     (".env.example", False), ("environment.md", False), ("id_rsa.pub", False), ("src/secrets.py", False)],
)  # fmt: skip
def test_some_names_are_enough(path, warned):
    assert bool(secret_warning(File(path, b"A=b\n"))) is warned


@pytest.mark.parametrize("dest", ["out", "out.zip", "out.html"])
def test_every_form_of_export_warns(cli, make_ara, tmp_path, dest):
    folder = make_ara({"logic/claims.md": f'## C01: a\n- **Proof**: ran with API_KEY="{FILLER}"\n'})
    told = cli("export", tmp_path / dest, "--ara", folder, "--json").json["diagnostics"]
    assert [(found["code"], found["file"]) for found in told] == [("possible-secret", "logic/claims.md")]
