"""Reads what lies beyond the ARAs in view: their pins, and the other ARAs of the store that they name."""

from typing import NamedTuple

from epistemic.model.upstream_names import KEY_SEPARATOR, is_pin_key, owner_of, pin_key, shown_name
from epistemic.store.database import Bindings
from epistemic.store.foreign_links import AraResolver
from epistemic.store.snapshot import SERIALS_PER_ARA, Snapshot


class ForeignLink(NamedTuple):
    type: str
    owner: int
    """The serial of the entry that states it."""
    target: int
    written: str
    """The target as that entry names it, such as `lab:C05`."""


class UpstreamReads(Snapshot):
    def pin_names(self) -> list[str]:
        """The names under upstream/ in the one ARA in view."""
        keys = self.db.pin_keys(self.only_ara(), nested=False) if self.crosses_aras else []
        return [key.rpartition(KEY_SEPARATOR)[2] for key in keys]

    def aras_named(self, name: str, *, at_any_depth: bool = False) -> list[str]:
        """The keys that `lab` or `lab:base` may mean. With `at_any_depth`, `base` will do for the second."""
        if len(self.aras) != 1 and name in self.aras:
            return [name]
        if self.db.is_outdated or is_pin_key(name):
            return []
        resolver, (first, *rest) = AraResolver(self.db), name.split(":")
        if len(self.aras) == 1:
            found = resolver.aras_named(self.aras[0], first)[:1]
        else:
            pins = [key for key in self._pin_keys() if shown_name(key) == first.lower()]
            found = [first] if resolver.exists(first) else pins
        for inner in rest:
            found = [resolver.copy_of(pin_key(ara, inner.lower())) for ara in found]
        if (found := list(filter(resolver.exists, found))) or not at_any_depth:
            return found
        nested = (key for key in self._pin_keys() if key.endswith(KEY_SEPARATOR + name.lower()))
        return list(dict.fromkeys(filter(resolver.exists, map(resolver.copy_of, nested))))

    def _pin_keys(self) -> list[str]:
        if not self.crosses_aras:
            return []
        if len(self.aras) == 1:
            return self.db.pin_keys(self.aras[0])
        own = set(self.aras)
        return [key for key in self.db.ara_names(pins=True) if owner_of(key) in own]

    def named_aras(self, by: list[str] | None = None) -> list[str]:
        """The keys of the ARAs that are there and that references name, in the ARAs in view or in these."""
        if self.db.is_outdated:
            return []
        bind = Bindings()
        return self.db.column(
            f"SELECT DISTINCT other_ara FROM reference WHERE {self.db.among('ara', by or self.aras, bind)}"
            " AND other_ara IS NOT NULL AND EXISTS (SELECT 1 FROM ara WHERE name = other_ara) ORDER BY 1",
            bind,
        )

    def upstream_aras(self) -> list[str]:
        """The keys of all pins, and of the ARAs of the store that these ARAs name, at any remove."""
        found = dict.fromkeys(self.aras)
        fresh = self.aras if self.crosses_aras else []
        while fresh:
            fresh = [ara for ara in self.named_aras(fresh) if ara not in found]
            found |= dict.fromkeys(fresh)
        return list(found | dict.fromkeys(self._pin_keys()))[len(self.aras) :]

    def foreign_links(self, owners: set[int] | None = None) -> list[ForeignLink]:
        """The links to entries of another ARA that the ARAs in view state, or that these entries do."""
        if not self.crosses_aras:
            return []
        bind = Bindings()
        stated = self.scope("r", bind) if owners is None else self.stated_by("r", owners, bind)
        rows = self.db.rows(
            "SELECT l.type, l.owner, l.target, r.target"
            f" FROM reference AS r CROSS JOIN link AS l WHERE {stated} AND r.target LIKE {bind('%:%')}"
            " AND l.ara = r.ara AND l.owner = r.owner AND l.number = r.number"
            f" AND l.target / {SERIALS_PER_ARA} <> l.owner / {SERIALS_PER_ARA} ORDER BY l.owner, l.number",
            bind,
        )
        return [ForeignLink(*row) for row in rows]
