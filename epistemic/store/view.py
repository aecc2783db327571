"""`View`: all the named reads, over one snapshot of one or more ARAs."""

from epistemic.model.entities import EntryHeader
from epistemic.model.upstream_names import split_foreign_id
from epistemic.store.entry_reads import EntryReads
from epistemic.store.file_reads import FileReads
from epistemic.store.link_reads import Link as Link
from epistemic.store.link_reads import LinkReads
from epistemic.store.search_reads import SearchReads
from epistemic.store.upstream_reads import UpstreamReads


class View(EntryReads, LinkReads, FileReads, SearchReads, UpstreamReads):
    """Valid within the transaction that made it."""

    def within(self, *aras: str) -> "View":
        """The same snapshot, of these ARAs only."""
        return View(self.db, aras, self.folder, self.root)

    def find_foreign(self, text: str) -> list[EntryHeader] | None:
        """The entries that `lab:C05` names. None if it names no other ARA."""
        foreign = split_foreign_id(text)
        aras = self.aras_named(foreign[0]) if foreign else []
        return self.within(*aras).find(foreign[1]) if foreign and aras else None

    def with_upstream(self) -> "View":
        """The same view, whose lists and searches also cover the ARAs that these build on."""
        if not (upstream := self.upstream_aras()):
            return self
        wider = self.within(*self.aras)
        wider.searched = [*self.aras, *upstream]
        return wider
