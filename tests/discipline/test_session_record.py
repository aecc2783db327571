from datetime import date

import yaml

import epistemic
from epistemic.discipline import session_record


def read(folder, name):
    return yaml.safe_load((folder / "trace/sessions" / name).read_text())


def test_the_record_and_its_index_keep_up(store, tmp_path):
    store.refute("C02", because="N02")
    (listed,) = read(tmp_path / "ara", "session_index.yaml")["sessions"]
    record = read(tmp_path / "ara", f"{listed['id']}.yaml")
    assert record["session"]["turn_count"] == listed["turn_count"] == 2
    assert [event["id"] for event in record["events_logged"]][-2:] == ["O03", "N03"]
    assert listed["events_count"] == len(record["events_logged"])
    assert record["claims_touched"][-1] == {"id": "C02", "action": "refuted", "turn": 2}


def test_a_long_day_gets_another_record(store, monkeypatch):
    monkeypatch.setattr(session_record, "TURNS_PER_RECORD", 2)
    for number in range(3):
        store.log("question", f"Question {number}")
    assert [id[-4:] for id in store.query("sessions").ids] == ["_001", "_002"]


def test_the_index_keeps_its_own_keys(make_ara):
    index = 'sessions:\n- id: "2026-01-05_001"\n  timestamp: "2026-01-05"\n  summary: Began\n'
    folder = make_ara({"trace/sessions/session_index.yaml": index})
    with epistemic.open(folder) as store:
        store.observe("The kettle hums.")
    assert (folder / "trace/sessions/session_index.yaml").read_text().startswith(f"{index}- id: ")
    assert list(read(folder, "session_index.yaml")["sessions"][1]) == ["id", "timestamp", "summary"]


def test_a_broken_record_or_index_is_left_alone(make_ara):
    broken = {
        f"trace/sessions/{date.today()}_001.yaml": 'a: "b"c"\n',
        "trace/sessions/session_index.yaml": "- [\n",
    }
    folder = make_ara(broken)
    with epistemic.open(folder) as store:
        assert [found.code for found in store.observe("The kettle hums.").diagnostics] == ["invalid-yaml"]
    assert {name: (folder / name).read_text() for name in broken} == broken
    assert len(list((folder / "trace/sessions").iterdir())) == 3
