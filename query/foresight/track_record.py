"""`track record`: how the predictions turned out, by the confidence that they were given."""

import re
from collections import defaultdict
from statistics import fmean

from epistemic.model.answer import Answer, Row
from epistemic.model.entities import Entry
from epistemic.model.text import counted, one_line
from epistemic.query.foresight.answer_builder import listed
from epistemic.query.language import syntax as s
from epistemic.store.view import View
from epistemic.store.where import Where

_COLUMNS = ("confidence", "predictions", "settled", "confirmed", "hit_rate", "mean_confidence", "brier")
_BANDS = 10
_UNSTATED = "no number"
_MOST_IDS = 20


def track_record(view: View, query: s.Foresight) -> Answer:
    entries = sorted(view.read(Where("prediction")), key=lambda entry: entry.place)
    if not entries:
        return Answer(
            [], _COLUMNS, "no predictions", ["The `predict` operation makes one, and `settle` ends it."]
        )
    bands = defaultdict(list)
    for entry in entries:
        bands[_band(_confidence(entry))].append(entry)
    rows = [_row(view, band, bands[band]) for band in sorted(bands)][: query.limit]
    total = _row(view, "all", entries)
    made = counted(len(entries), "prediction")
    summary = f"{total['confirmed']:,} confirmed of {total['settled']:,} settled, among {made}"
    if total["brier"] is not None:
        summary += f"; Brier score {total['brier']:g} (0 is perfect; always saying 0.5 gives 0.25)"
    notes = [f"Left out {len(bands) - len(rows)} of {len(bands)} bands."] * (len(rows) < len(bands))
    if unscored := [view.name_of(entry) for entry in bands.get(_UNSTATED, ())]:
        notes.append(f"No confidence from 0 to 1, and so no part in the Brier score: {listed(unscored)}.")
    return Answer([*rows, total], _COLUMNS, summary, notes)


def _confidence(entry: Entry) -> float | None:
    written = re.fullmatch(r"(\d+(?:[.,]\d*)?|\.\d+)\s*(%?)", one_line(entry.confidence))
    value = float(written[1].replace(",", ".")) / (100 if written[2] else 1) if written else None
    return value if value is not None and value <= 1 else None


def _band(confidence: float | None) -> str:
    if confidence is None:
        return _UNSTATED
    low = min(int(round(confidence * _BANDS, 6)), _BANDS - 1)
    return f"{low / _BANDS:.1f}–{(low + 1) / _BANDS:.1f}"


def _row(view: View, band: str, entries: list[Entry]) -> Row:
    settled = [entry for entry in entries if entry.status in ("confirmed", "refuted")]
    hits = [entry.status == "confirmed" for entry in settled]
    scored = [
        (said, hit) for said, hit in zip(map(_confidence, settled), hits, strict=True) if said is not None
    ]
    first = entries[0]
    return {
        "confidence": band,
        "predictions": len(entries),
        "settled": len(settled),
        "confirmed": sum(hits),
        "hit_rate": round(fmean(hits), 4) if hits else None,
        "mean_confidence": round(fmean(said for said, _ in scored), 4) if scored else None,
        "brier": round(fmean((said - hit) ** 2 for said, hit in scored), 4) if scored else None,
        "ids": [view.name_of(entry) for entry in entries[:_MOST_IDS]],
        "ara": first.ara,
        "file": first.file,
        "line": first.line,
    }
