"""Finds files that look as if they hold a password, a key or a token. No warning repeats the secret."""

import re

from epistemic.model.ara_files import REGULAR_MODES, File
from epistemic.model.diagnostics import Diagnostic

_SECRET_NAME = re.compile(
    r"\.env(\..+)?|.+\.env|\.envrc|[._]netrc|\.pgpass|\.pypirc|\.git-credentials|\.htpasswd|kaggle\.json"
    r"|id_(rsa|dsa|ecdsa|ed25519)|.+\.(key|p12|pfx|jks|keystore|kdbx)"
    r"|\.?(credentials|secrets?|client_secret.*|service[-_]account.*)(\.(json|ya?ml|toml|ini|txt))?"
)
_TEMPLATE_NAME = re.compile(r"\b(example|sample|template|dist)\b")

# Each pattern starts with fixed text, which the regular expression engine finds quickly in a large file.
_SECRET_TEXTS = {
    rb"-----BEGIN [A-Z ]{0,20}PRIVATE KEY": "a private key",
    rb"sk-(?<![\w-]sk-)(?:(?:ant|proj|or)-[\w-]{20}|[A-Za-z0-9]{32})": "an API key",
    rb"AIza(?<!\wAIza)[\w-]{35}(?![\w+/-])": "a Google API key",
    rb"AKIA(?<!\wAKIA)[A-Z0-9]{16}(?![\w+/])": "an AWS access key",
    rb"gh(?<!\wgh)[pousr]_[A-Za-z0-9]{36}": "a GitHub token",
    rb"github_pat_\w{22}": "a GitHub token",
    rb"glpat-[\w-]{20}": "a GitLab token",
    rb"hf_(?<!\whf_)[A-Za-z0-9]{30}": "a Hugging Face token",
    rb"xox[abprs]-\d[\w-]{10}": "a Slack token",
    rb"://[\w.%-]{1,64}:(?!(?i:pass(?:word)?|secret|x+)@)[^\s/@:$<{*\"']{3,128}@\w": "a password in a URL",
}
# Searched for in lower case. A value counts only if it has both letters and digits, unlike most code.
_ASSIGNED_SECRETS = [
    name
    + rb"[\"']? {0,3}[:=] {0,3}[\"']?(?=[\w+/-]{0,99}\d)(?=[\w+/-]{0,99}[a-z])[\w+/-]{16,200}(?![\w(.\[])"
    for name in (rb"api[_-]?key", rb"access[_-]?key", rb"secret(?:_key)?", rb"token", rb"password")
]
_HINT = "Take it out before you share the export, or list the file in the ARA's .gitignore."


def secret_warning(file: File) -> Diagnostic | None:
    """One warning for a file, for its text or else for its name."""
    if file.mode not in REGULAR_MODES or not file.data.strip():
        return None
    if found := _first_secret(file.data):
        offset, description = found
        message, line = f"this seems to hold {description}.", file.data.count(b"\n", 0, offset) + 1
        return Diagnostic("possible-secret", message, file.path, line, hint=_HINT)
    name = file.path.rpartition("/")[2].lower()
    if _SECRET_NAME.fullmatch(name) and not _TEMPLATE_NAME.search(name):
        return Diagnostic(
            "possible-secret", "a file of this name often holds secrets.", file.path, 1, hint=_HINT
        )
    return None


def _first_secret(data: bytes) -> tuple[int, str] | None:
    found = [(re.search(pattern, data), description) for pattern, description in _SECRET_TEXTS.items()]
    lowered = data.lower()
    found += [(re.search(pattern, lowered), "a key, token or password") for pattern in _ASSIGNED_SECRETS]
    return min(((match.start(), description) for match, description in found if match), default=None)
