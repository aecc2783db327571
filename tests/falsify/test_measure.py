import statistics

import pytest
from scipy import stats

import epistemic
from epistemic.agent.ara_tools import ara_tools
from epistemic.agent.tool_definition import call

A = [1.0, 2.5, 2.0, 4.0]


@pytest.fixture
def results(tmp_path):
    path = tmp_path / "r.csv"
    path.write_text("arm,loss\nb,7\nb,\n" + "".join(f"a,{value}\n" for value in A))
    return path


def test_groups_have_their_figures_and_intervals(results):
    answer = epistemic.measure("arm, mean(loss) as m, count() as n per arm with 95% confidence", results)
    low, high = stats.t.interval(0.95, 3, statistics.mean(A), stats.sem(A))
    assert answer[0] == pytest.approx({"arm": "a", "m": 2.375, "m_low": low, "m_high": high, "n": 4})
    assert answer[1] == {"arm": "b", "m": 7, "m_low": None, "m_high": None, "n": 2}
    assert "r.csv:3" in answer.notes[0]


def test_rows_are_sorted_and_placed(results):
    answer = epistemic.measure("loss order by loss desc limit 1", results)
    assert answer.rows == [{"loss": 7, "at": f"{results}:2"}]


def test_no_rows_have_a_count_of_zero(results):
    assert epistemic.measure("count() as n where loss > 9", results).rows == [{"n": 0}]


def test_a_source_is_described(results, cli):
    (table,) = cli("measure", results, "--json").json["tables"]
    assert (table["rows"], [column["type"] for column in table["columns"]]) == (6, ["text", "number"])


@pytest.mark.parametrize("text", ["loss per arm", "loss, mean(loss)", "mean(los)", "loss as x, arm as x"])
def test_what_has_no_meaning_is_refused(text, results):
    with pytest.raises(epistemic.EpistemicError):
        epistemic.measure(text, results)


def test_an_agent_measures_only_within_the_project(example, tmp_path):
    (tmp_path / "other.csv").write_text("loss\n1\n")
    with epistemic.open(example) as store:
        tools = ara_tools(store, str(example))
        (example / "own.csv").write_text("loss\n1.5\n")
        assert "1.5" in call(tools, "measure", {"evidence": ["own.csv"], "expressions": "max(loss)"}).text
        assert "outside-folder" in call(tools, "measure", {"evidence": [str(tmp_path / "other.csv")]}).text


def test_the_largest_of_printed_numbers_is_not_found_letter_by_letter(tmp_path):
    path = tmp_path / "r.csv"
    path.write_text("arm,acc,size,loss\nx,9.5 ± 1,1.2M,10\ny,10.2 ± 1,3k,9\nz,9.9 ± 1,4k,diverged\n", "utf-8")
    (row,) = epistemic.measure("max(acc) as most, min(acc) as least, max(arm) as arm", path).rows
    assert row == {"most": 10.2, "least": 9.5, "arm": "z"}
    for text, complaint in {"max(size)": "mixes units", "min(loss)": "diverged"}.items():
        with pytest.raises(epistemic.EpistemicError, match=complaint):
            epistemic.measure(text, path)
