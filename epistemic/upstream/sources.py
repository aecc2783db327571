"""Reads the source of a pin: a folder, a .zip, a git URL, or an ARA in a store. None is written to."""

import os
import re
from contextlib import closing
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from epistemic.importers.zip_archive import archive_sizes
from epistemic.model.ara_files import File
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.pin import Pin
from epistemic.model.upstream_names import PIN_NAME, is_pin_key
from epistemic.store.connect import connect, may_hold_password
from epistemic.store.view import View
from epistemic.upstream.git_fetch import fetch_files, is_git_url, without_credentials
from epistemic.upstream.pinned_files import (
    MAX_ARAS,
    Chain,
    PinnedAra,
    aras_among,
    is_wanted,
    past_limit,
    refuse_past_limits,
)
from epistemic.workspace import journal
from epistemic.workspace.ara_source import AraSource
from epistemic.workspace.folder_lock import locked
from epistemic.workspace.ignored_files import IgnoredFiles

_POSTGRES = re.compile(r"postgres(ql(\+psycopg)?)?://", re.IGNORECASE)


def is_path(source: str) -> bool:
    return bool(source) and not is_git_url(source) and not _POSTGRES.match(source)


def read_source(given: Pin, start: str | None) -> dict[Chain, PinnedAra]:
    """The source's ARA with its revision, and the ARAs that it builds on. A relative path is from `start`."""
    _refuse_unsafe(given)
    path = _path_of(given.source, start) if is_path(given.source) else ""
    pin = given._replace(revision="")
    if is_git_url(given.source) or (os.path.isdir(path) and (given.ref or path.endswith(".git"))):
        pin = pin if path else pin._replace(source=without_credentials(given.source))
        commit, subfolder, files = fetch_files(path or given.source, given.ref, given.subfolder)
        aras, pin = aras_among(files), pin._replace(revision=commit, subfolder=subfolder)
    elif given.ref or given.subfolder:
        raise EpistemicError("usage", "--ref and --subfolder are for a git source.", "Name the ARA's folder.")
    elif os.path.isdir(path) or path.lower().endswith(".zip"):
        aras = aras_among(_files_on_disk(path))
    else:
        aras = _read_store(path or given.source, pin)
        pin = aras[()].pin
    if given.name_in_store and not aras[()].pin.name_in_store:
        raise EpistemicError("usage", "--source-name picks an ARA of a store.", "Leave it out.")
    if not aras[()].files:
        hint = "For a git source, --subfolder names the folder that holds logic/ and trace/."
        raise EpistemicError("bad-source", "the source holds no ARA: it has no file with entries.", hint)
    aras[()].pin = pin._replace(revision=pin.revision or aras[()].content_hash())
    return aras


def _refuse_unsafe(pin: Pin) -> None:
    """A pin's record may have come from anyone, so `update` checks it as `use` does."""
    if not pin.source or pin.source.startswith("-") or not pin.source.isprintable():
        raise EpistemicError("unsafe-source", "this is no path or URL.", "For a folder, start with ./")
    if is_path(pin.source) and (re.match(r"\w+::", pin.source) or may_hold_password(pin.source)):
        hint = "A git URL starts with https://, ssh://, git:// or file://, and a store's with postgresql://."
        raise EpistemicError("unsafe-source", "this is no kind of source that can be read.", hint)
    parts = pin.subfolder.split("/") if pin.subfolder else []
    if {"", ".", ".."} & set(parts) or "\\" in pin.subfolder or not pin.subfolder.isprintable():
        hint = "Give its path from the top of the repository, such as research/ara."
        raise EpistemicError("unsafe-source", f"{pin.subfolder!r} is no folder within the repository.", hint)


def _path_of(source: str, start: str | None) -> str:
    if start is None and not os.path.isabs(source):
        hint = "Run `update` on the folder and `sync` it, or `use` the source again with --replace."
        raise EpistemicError(
            "bad-source", f"{source} is a path from the ARA's folder, and this is a store.", hint
        )
    path = os.path.normpath(os.path.join(start or "", source))
    if not (os.path.isdir(path) or os.path.isfile(path)):
        hint = "If it has moved, `use` it from there with --replace."
        raise EpistemicError("bad-source", f"there is no folder, .zip or store at {source}.", hint)
    return path


def _files_on_disk(path: str) -> list[File]:
    origin = AraSource(path)
    with locked(origin.path, shared=True):
        if journal.is_pending(origin.path):
            hint = "Any epistemic command on that ARA finishes it."
            raise EpistemicError("bad-source", "the source has a write that was interrupted.", hint)
        if origin.is_archive:
            sizes = {name: size for name, size in archive_sizes(origin.path).items() if is_wanted(name)}
        else:
            sizes = {name: origin.size_of([name]) for name in origin.stamps({}) if is_wanted(name)}
        refuse_past_limits(sizes)
        ignored = IgnoredFiles.in_origin(origin)
        return list(origin.read({name for name in sizes if not ignored.is_left_out(name)}))


def _read_store(location: str, pin: Pin) -> dict[Chain, PinnedAra]:
    """The ARAs of that store to which it has live links are copied as if it had pinned them."""
    with closing(connect(location, create=False, upgrade=False)) as db, db.reading():
        names = db.ara_names()
        if pin.name_in_store not in names and (pin.name_in_store or len(names) != 1):
            hint = f"Pick one with --source-name: {', '.join(names[:20]) or 'it holds none'}."
            raise EpistemicError("bad-source", f"that store holds no ARA named {pin.name_in_store!r}.", hint)
        pin = Pin(_without_password(pin.source), name_in_store=pin.name_in_store or names[0], id=pin.id)
        aras: dict[Chain, PinnedAra] = {}
        sizes: dict[str, int] = {}
        chains: dict[str, Chain] = {pin.name_in_store: ()}
        for name in (pending := [pin.name_in_store]):
            view, chain = View(db, [name]), chains[name]
            wanted = {path: size for path, size in view.file_sizes().items() if is_wanted(path)}
            sizes |= {f"{name}/{path}": size for path, size in wanted.items()}
            refuse_past_limits(sizes)
            for inner, ara in aras_among(filter(None, map(view.file, wanted))).items():
                aras[chain + inner] = PinnedAra(ara.pin.moved_under(chain), ara.files)
            aras[chain].pin = pin._replace(
                name_in_store=name, revision=aras[chain].content_hash(), id="" if chain else pin.id
            )
            for other in view.named_aras():
                if is_pin_key(other) or not re.fullmatch(PIN_NAME, other.lower()):
                    continue
                if other in chains:
                    aras[*chain, other.lower()] = PinnedAra(Pin(same_as="/".join(chains[other]) or "."))
                else:
                    chains[other] = (*chain, other.lower())
                    pending.append(other)
            if len(chains) > MAX_ARAS:
                raise past_limit(f"{MAX_ARAS} ARAs that it builds on")
        return aras


def _without_password(source: str) -> str:
    """`update` then finds the password as libpq does, in PGPASSWORD or ~/.pgpass."""
    if not _POSTGRES.match(source):
        return source
    parts = urlsplit(source)
    user, at, host = parts.netloc.rpartition("@")
    query = urlencode(
        [pair for pair in parse_qsl(parts.query) if not re.search("password|secret|_key", pair[0])],
        quote_via=quote,
    )
    return f"{parts.scheme}://{user.partition(':')[0]}{at}{host}{parts.path}{'?' * bool(query)}{query}"
