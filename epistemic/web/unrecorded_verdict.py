"""Runs `validate --only` for the viewer's "Test it now". It records nothing."""

from pathlib import Path

from epistemic.agent.ara_tools import project_of
from epistemic.api import Store
from epistemic.falsify.checks import Check
from epistemic.falsify.settings import Settings
from epistemic.falsify.validation import validate
from epistemic.falsify.verdicts import Report
from epistemic.importers.evidence.file_discovery import matching_files
from epistemic.model.diagnostics import EpistemicError
from epistemic.query.engine.entry_names import entries_named
from epistemic.web.entry_page import can_be_tested, named


def unrecorded_report(store: Store, key: str) -> Report | EpistemicError | None:
    """None if the entry offers no test.

    The ARA may be a stranger's, so no evidence outside the project is read. Such an entry is refused, since
    the rest of its evidence could give another verdict than `validate` does.
    """
    try:
        with store.workspace.reading() as view:
            entries = [view.entry(head.serial) for head in entries_named(view, named(key))]
            checks = [Check.of(entry, view.folder) for entry in entries if can_be_tested(view, entry)]
        if not checks:
            return None
        project = project_of(store)
        files = [file for c in checks for file in matching_files(c.tested_on, c.bases, None, set())]
        if project is None or not all(Path(file.path).is_relative_to(project) for file in files):
            message = "the viewer reads no evidence outside the project's folder."
            raise EpistemicError("outside-folder", message, "`epistemic validate --html FILE` plots it.")
        return validate(store.workspace, (), Settings(only=checks[0].belief.id, within=project, plots=True))
    except EpistemicError as error:
        return error
