"""Replaces the files of pins within a write, and works out what that means for our own entries."""

from collections import defaultdict
from collections.abc import Collection

from epistemic.audit.changed_premises import changed_premises, premises_upstream, rewording_of
from epistemic.audit.standing import would_undermine
from epistemic.audit.undermining import fallen_premises
from epistemic.model.ara_files import File, Mode
from epistemic.model.diagnostics import FAULTS, EpistemicError
from epistemic.model.ids import match_key
from epistemic.model.kinds import LinkType, Syntax, home_of
from epistemic.model.pin import Pin, Rewording, read_pin
from epistemic.model.upstream_names import PIN_FILE, pin_folder, pin_key, split_pinned_path
from epistemic.query.foresight.upstream_news import their_reason
from epistemic.store.link_traversal import closure
from epistemic.store.slice_notice import left_out_counts
from epistemic.store.view import View
from epistemic.store.where import BELIEF, HELD, Where
from epistemic.upstream.entry_changes import EntryChange, PinContents, changes_between
from epistemic.upstream.renumbered_references import with_new_ids
from epistemic.upstream.reports import Change, News, PinMove, UpdateReport
from epistemic.workspace.transaction import Transaction

_NO_CONTENTS = PinContents({}, [])


class PinMover:
    def __init__(self, transaction: Transaction, held: dict[str, Pin]) -> None:
        self._transaction, self._held = transaction, held
        self._ara = transaction.view.only_ara()
        self._moves: list[PinMove] = []
        self._pins: dict[str, Pin] = {}
        self._edits: dict[str, bytes | None] = {}

    @property
    def _view(self) -> View:
        return self._transaction.view

    def add(self, name: str, pin: Pin, files: dict[str, bytes]) -> None:
        """A pin whose files and source are unchanged stays as it is, even if the source has a new commit."""
        view, record, held = self._view, f"{pin_folder(name)}/{PIN_FILE}", self._held.get(name)
        paths = filter(split_pinned_path, view.paths_from(f"{pin_folder(name)}/"))
        old = {
            path: file.data for path in paths if (file := view.file(path)) and file.mode is not Mode.FOLDER
        }
        is_sound = read_pin(old.pop(record, b"")) is not None
        edits = {path: files.get(path) for path in {*old, *files} if _differs(old.get(path), files.get(path))}
        stays = held and is_sound and not edits and (held.origin, held.ref) == (pin.origin, pin.ref)
        if not stays:
            self._pins[name] = pin
            self._edits |= edits
        self._moves.append(
            PinMove(name, held and held.revision, (held if held and stays else pin).revision, not stays)
        )

    def move(self) -> UpdateReport:
        if not self._pins:
            return UpdateReport(self._moves, [], [], [])
        view = self._view
        before = {key: PinContents.read(view.within(key)) for key in self._moving_keys()}
        faults, undermined = self._faults(), set(fallen_premises(view))
        pending = {
            name: list(changed_premises(view, {name: self._held[name]}))
            for name in self._pins
            if name in self._held
        }
        rested_on = self._premises_with_dependents()

        self._write_files()
        self._refuse_if_broken(before, faults)
        keys = self._moving_keys()
        after = {key: PinContents.read(self._view.within(key)) for key in keys if key in before}
        changes = [c for key in before for c in changes_between(before[key], after.get(key, _NO_CONTENTS))]
        for name in self._pins:
            self._follow_renumbering(name, changes)
        for name, pin in self._pins.items():
            still_pending = {(c.dependent.serial, c.premise.id): c.changed for c in pending.get(name, ())}
            pin = pin._replace(rewordings=self._rewordings(name, changes, still_pending))
            self._transaction.put_file(File(f"{pin_folder(name)}/{PIN_FILE}", pin.to_bytes()))
        return self._report(changes, rested_on, undermined)

    def _moving_keys(self) -> list[str]:
        starts = tuple(f"{pin_key(self._ara, name)}/" for name in self._pins)
        return [key for key in self._view.db.pin_keys(self._ara) if f"{key}/".startswith(starts)]

    def _write_files(self) -> None:
        for path, data in sorted(self._edits.items(), key=lambda edit: (edit[1] is not None, edit[0])):
            if data is None:
                self._transaction.remove_file(path)
            else:
                self._transaction.put_file(File(path, data))

    def _faults(self) -> dict[tuple[str, str], str]:
        """Why each file with beliefs, nodes or observations did not parse, by pin and path."""
        found = (d for name in self._pins for d in self._view.within(pin_key(self._ara, name)).diagnostics())
        return {
            (fault.ara or "", fault.file): f"{fault.file}:{fault.line}: {fault.message}"
            for fault in found
            if fault.code in FAULTS and fault.file and (home := home_of(fault.file))
            if home.kind not in ("section", "session", "evidence")
        }

    def _refuse_if_broken(
        self, before: dict[str, PinContents], old_faults: Collection[tuple[str, str]]
    ) -> None:
        """A fault that the source had when it was pinned is its own concern. A new one could hide entries."""
        for (key, path), fault in self._faults().items():
            if key in before and (key, path) not in old_faults:
                message = f"{key.rpartition('/')[2]}: the source is broken at {fault}"
                raise EpistemicError("bad-source", message, "The pin was left as it was. Tell its authors.")

    def _premises_with_dependents(self) -> dict[int, list[int]]:
        """The direct dependents of each upstream entry that we rest on, since it may be about to vanish."""
        view, types, dependents = self._view, [LinkType.DEPENDS_ON], defaultdict(list)
        ours = {link.owner for link in view.foreign_links()}
        resting = closure(view, types, ours, forward=True)
        for source, target in zip(
            *view.links_at(types, "source", resting, ("source", "target")), strict=True
        ):
            dependents[target].append(source)
        return dependents

    def _follow_renumbering(self, name: str, changes: list[EntryChange]) -> None:
        """Rewrites `lab:C03` as `lab:C05` in our own entries. Evidence is left as it was recorded."""
        key = pin_key(self._ara, name)
        new_ids = {
            match_key(old.id): new.id
            for old, new in changes
            if old.ara == key and new and match_key(new.id) != match_key(old.id)
        }
        for path in self._view.paths() if new_ids else ():
            home = home_of(path)
            file = self._view.file(path) if home and home.syntax is not Syntax.EVIDENCE else None
            if file and (data := with_new_ids(file.data, name, new_ids)) != file.data:
                self._transaction.put_file(file._replace(data=data))

    def _rewordings(
        self, name: str, changes: list[EntryChange], pending: dict[tuple[int, str], str]
    ) -> tuple[Rewording, ...]:
        """One for each of our beliefs whose direct premise has new words, by this move or an earlier."""
        view, key = self._view, pin_key(self._ara, name)
        by_new_serial = {c.after.serial: c for c in changes if c.after and c.after.ara == key}
        found = []
        for dependent, premise, _ in premises_upstream(view):
            if premise.ara == key and dependent.is_belief and not dependent.is_fallen:
                change = by_new_serial.get(premise.serial)
                earlier = pending.get((dependent.serial, change.before.id if change else premise.id))
                if changed := (change and change.rewording) or earlier:
                    found.append(rewording_of(premise, changed, dependent))
        return tuple(dict.fromkeys(found))

    def _report(
        self, changes: list[EntryChange], rested_on: dict[int, list[int]], undermined: set[int]
    ) -> UpdateReport:
        view = self._view
        changed, news, affected = [], [], set(fallen_premises(view)) - undermined
        for change in changes:
            entry = change.after or change.before
            ours = self._resting_on(change, rested_on)
            if not (entry.is_belief or ours):
                continue
            name = view.name_of(entry)
            changed += [Change(name, *field) for field in change.fields]
            if event := self._event(change):
                reason = their_reason(view, change.after) if change.after else ""
                fields = [field for field, _, _ in change.reworded_fields]
                news.append(News(name, entry.title, event, reason, self._own_ids(ours), fields))
                if change.calls_for_review:
                    affected |= ours
        news.sort(key=lambda item: not item.affected)
        return UpdateReport(self._moves, changed, news, self._own_ids(affected))

    def _resting_on(self, change: EntryChange, rested_on: dict[int, list[int]]) -> set[int]:
        """What the change puts in doubt. A weakened premise is still held, but its dependents are told."""
        if change.after is None:
            direct = self._view.column("serial", Where(serial=rested_on.get(change.before.serial, [])))
            return {*direct, *would_undermine(self._view, direct)} if direct else set()
        if change.calls_for_review or change.before.status != change.after.status == "weakened":
            return set(would_undermine(self._view, [change.after.serial]))
        return set()

    def _own_ids(self, serials: set[int]) -> list[str]:
        heads = self._view.heads_where(Where(BELIEF, status=HELD, serial=serials)) if serials else []
        return [head.id for head in heads if head.ara == self._ara]

    def _event(self, change: EntryChange) -> str:
        old, new = change
        if new is None:
            is_slice = left_out_counts(self._view.within(old.ara))
            return "was left out of their slice" if is_slice else "has vanished"
        events = (
            new.status != old.status and f"is {new.status or 'without a status'}",
            change.rewording and f"was {change.rewording}",
            new.id != old.id and f"was renumbered from {old.id}",
        )
        return " and ".join(event for event in events if event)


def _differs(old: bytes | None, new: bytes | None) -> bool:
    """Git may have changed the line ends of either."""
    return old is None or new is None or old.replace(b"\r\n", b"\n") != new.replace(b"\r\n", b"\n")
