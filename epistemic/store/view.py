"""`View`: all the named reads, over one snapshot of one or more ARAs."""

from epistemic.store.entry_reads import EntryReads
from epistemic.store.file_reads import FileReads
from epistemic.store.link_reads import Link as Link
from epistemic.store.link_reads import LinkReads
from epistemic.store.search_reads import SearchReads


class View(EntryReads, LinkReads, FileReads, SearchReads):
    """Valid within the transaction that made it."""

    def within(self, *aras: str) -> "View":
        """The same snapshot, of these ARAs only."""
        return View(self.db, aras, self.folder, self.root)
