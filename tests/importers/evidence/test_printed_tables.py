"""Cells and headers as papers, pandas and R print them."""

import pytest

from epistemic.importers.evidence.printed_numbers import split_printed
from tests.falsify.judging import fault, figures, report_of, verdict_of, write

CELLS = {
    "0.19±0.26": ("0.19", "", "0.26"),
    "0.19 +/- 0.26": ("0.19", "", "0.26"),
    r"\textbf{0.19}_{\pm 0.26}": ("0.19", "", "0.26"),
    "6.43 (6.61 ± 0.16)": ("6.43", "", "0.16"),
    "6.43 [6.1, 6.8]": ("6.43", "", ""),
    "**25.03**†": ("25.03", "", ""),
    "25.03²": ("25.03", "", ""),
    "25.03<sup>a</sup>": ("25.03", "", ""),
    "−1,5 ± 0,2": ("−1,5", "", "0,2"),
    "12.3 ± 0.4 ms": ("12.3", "ms", "0.4"),
    "12.3 ms ± 40 µs": ("12.3", "ms", "40µs"),
    "≈ 10%": ("10", "%", ""),
    "1.2e3 tok/s": ("1.2e3", "tok/s", ""),
    "3 hours": ("3", "h", ""),
    "$1.2M": ("1.2", "$M", ""),
    **dict.fromkeys(["10²", "<0.001", "~3", "3-5", "95/100", "1h 30m", "1.2.3", "12:30", "v2", "3 to 5"]),
}


@pytest.mark.parametrize("cell", CELLS)
def test_the_parts_of_a_cell(cell):
    assert split_printed(cell) == CELLS[cell]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "|score|\n|-|\n|0.19±0.26|\n|**0.80 ± 0.01**†|\n|0.5|\n"),
        ("a.csv", "n;score\n1;0,19 ± 0,26\n2;0,800 ± 0,010\n3;0,5\n"),
        ("a.jsonl", '{"score": "0.19 ± 0.26"}\n{"score": "0.8 ± 0.01"}\n{"score": 0.5}\n'),
    ],
)
def test_a_cell_is_its_first_number_and_has_a_spread(tmp_path, name, text):
    path = write(tmp_path, name, text)
    verdict = verdict_of("score - spread(score) < 0", path)
    assert figures(verdict)[:4] == ("falsified", 2, 1, 1)
    assert verdict.first.values == {"score": 0.19, "spread(score)": 0.26}
    assert "is 0.19." in verdict.doubts[0]
    assert verdict_of("round(sum(score), 2) = 1.49", path).verdict == "falsified"


def test_mixed_units_are_refused_wherever_they_meet(tmp_path):
    mixed = write(tmp_path, "a.csv", "op,time\na,900 ms\nb,0\nc,1.2 s\n")
    assert fault(verdict_of("time > 100", mixed)) == ("mixed-units", 4)
    assert fault(verdict_of("op = op", mixed, scope="time > 100")) == ("mixed-units", 4)
    assert fault(verdict_of("time > 100", write(tmp_path, "b.csv", "time\n900 ms\n1.2\n"))) == (
        "mixed-units",
        3,
    )
    files = write(tmp_path, "c.csv", "time\n900 ms\n"), write(tmp_path, "d.csv", "time\n1.2 s\n")
    assert fault(verdict_of("time > 100", *files)) == ("mixed-units", 2)
    assert (
        fault(verdict_of("acc > 50", write(tmp_path, "e.md", "|acc|\n|-|\n|76%|\n|0.8|\n")))[0]
        == "mixed-units"
    )
    columns = write(tmp_path, "f.csv", "ours,base\n900 ms,1.2 s\n")
    assert fault(verdict_of("ours > 2 * base", columns))[0] == "mixed-units"
    assert verdict_of("ours > 1000 * base", columns).verdict == "survived"
    assert verdict_of("ours > 1000 or base > 2", columns).verdict == "survived"


SIZES = "params,budget,step\n1.2M,1000000,500000\n25M,1000000,900000\n"


@pytest.mark.parametrize(
    "clause",
    [
        "params > 1000000",
        "500000 < mean(params)",
        "params in (1200000, 3)",
        "params / 1e6 > 1",
        "params > 2 * 1000000",
        "params > budget",
    ],
)
def test_millions_are_not_compared_with_a_number_written_out(tmp_path, clause):
    verdict = verdict_of(clause, write(tmp_path, "a.csv", SIZES))
    assert fault(verdict)[0] == "mixed-units" and "params * 1000000" in verdict.reason


@pytest.mark.parametrize(
    "clause",
    ["params > 1 and params < 1000", "params * 1e6 > budget", "max(params where step > 600000) = 25"],
)
def test_millions_are_compared_in_millions_or_multiplied_out(tmp_path, clause):
    assert verdict_of(clause, write(tmp_path, "a.csv", SIZES)).verdict == "falsified"


def test_thousands_and_millions_are_different_units(tmp_path):
    assert fault(verdict_of("n > 2", write(tmp_path, "a.csv", "n\n1.2M\n3k\n"))) == ("mixed-units", 3)
    assert fault(verdict_of("a > b", write(tmp_path, "b.csv", "a,b\n$1.2M,$3k\n")))[0] == "mixed-units"


def test_rows_in_another_unit_can_be_left_out(tmp_path):
    path = write(tmp_path, "a.csv", "metric,value\nlatency,900 ms\nmemory,2 GB\n")
    assert verdict_of('metric = "latency" but value > 100', path).counterexamples == 1
    assert verdict_of("max(value) > 100", path, scope='metric = "memory"').verdict == "survived"


HEADERS = {
    "index.csv": ",acc,acc,loss\n,mean,std,mean\nmodel,,,\nsvm,0.9,0.1,2\nrf,0.4,0.1,3\n",
    "no-index.csv": "model,acc,acc\n,mean,std\nsvm,0.9,0.1\nrf,0.4,0.1\n",
    "distinct.csv": ",acc,loss\n,mean,max\nmodel,,\nsvm,0.9,2\nrf,0.4,3\n",
    "two-indexes.csv": ",,acc,acc\n,,mean,std\nset,model,,\na,svm,0.9,0.1\na,rf,0.4,0.1\n",
    "merged.csv": ",acc,,loss,\nmodel,mean,std,mean,std\nsvm,0.9,0.1,2,1\nrf,0.4,0.1,3,1\n",
    "repeated.csv": "model,acc,acc\n,mean,std\nsvm,0.9,0.1\nmodel,acc,acc\n,mean,std\nrf,0.4,0.1\n",
    "paper.md": "|model|acc||loss|\n|-|-|-|-|\n||mean|std|mean|\n|svm|0.9|0.1|2|\n|rf|0.4|0.1|3|\n",
}


@pytest.mark.parametrize("name", HEADERS)
def test_a_header_of_several_rows(tmp_path, name):
    path, last_line = write(tmp_path, name, HEADERS[name]), HEADERS[name].count("\n")
    assert figures(verdict_of('model = "rf" but acc.mean < 0.5', path)) == ("falsified", 1, 1, 0, last_line)
    assert verdict_of("count() = 2", path).verdict == "falsified"


def test_the_parts_of_a_name_in_a_pivot_table(tmp_path):
    path = write(tmp_path, "a.csv", ",acc,acc,loss\nfrac,0.1,1.0,1.0\nmodel,,,\nsvm,0.8,0.9,2\n")
    assert figures(verdict_of("[acc.1.0] > [acc.0.1] and loss = 2", path)) == ("falsified", 1, 1, 0, 4)
    assert fault(verdict_of("acc > 0", path))[0] == "ambiguous-column"


@pytest.mark.parametrize("text", [",loss\na,3\nb,\nc,9\n", "run,loss\n,NA\nb,3\nc,9\n"])
def test_rows_with_gaps_are_not_taken_into_the_header(tmp_path, text):
    assert figures(verdict_of("loss > 4", write(tmp_path, "a.csv", text))) == ("falsified", 2, 1, 1, 4)


def test_a_blank_header_and_a_blank_label(tmp_path):
    path = write(tmp_path, "a.md", "||depth|err|\n|-|-|-|\n|plain|18|27|\n||34|28|\n|—|50|29|\n")
    assert figures(verdict_of('column1 = "plain" but err > 27', path)) == ("falsified", 2, 1, 1, 4)
    measured = write(tmp_path, "b.md", "|err|depth|\n|-|-|\n|27.9|18|\n||34|\n")
    assert figures(verdict_of("err > 27", measured))[:4] == ("falsified", 1, 1, 1)


@pytest.mark.parametrize("again", ["seed,acc", "seed,acc,", "loss,arm,lr"])
def test_a_header_that_comes_again_with_other_columns(tmp_path, again):
    path = write(tmp_path, "a.csv", f"seed,loss,arm\n1,3,a\n{again}\n2,0.9,b\n")
    assert fault(verdict_of('arm = "c"', path)) == ("header-changed", 3)


def test_a_bare_na_is_missing_only_where_other_text_is_quoted(tmp_path):
    quoted = write(tmp_path, "a.csv", '"","land"\n"1",NA\n"2","NA"\n"3","a,NA,\nNA\nb"\n')
    assert figures(verdict_of("land is missing", quoted)) == ("falsified", 3, 1, 0, 2)
    assert verdict_of('land contains "NaN"', quoted).counterexamples == 0
    assert verdict_of("land is missing", write(tmp_path, "b.csv", '"land"\nNA\nEU\n')).verdict == "survived"


@pytest.mark.parametrize(
    "rows", ["a,failed,oom\nb,done,\n", "b,done,\na,failed,oom\n", "a,failed,oom\nb,done,ok\n"]
)
def test_a_note_in_an_unnamed_last_column(tmp_path, rows):
    path = write(tmp_path, "a.csv", f"run,state,\n{rows}")
    assert figures(verdict_of('state = "failed" and column3 = "oom"', path))[:3] == ("falsified", 2, 1)


def test_a_title_over_a_table_of_text_is_still_a_title(tmp_path):
    path = write(tmp_path, "a.csv", "Run by,me,\nrun,state,note\na,failed,\nb,done,\nc,done,\n")
    assert figures(verdict_of('state = "failed"', path)) == ("falsified", 3, 1, 0, 3)


def test_a_short_row_called_by_a_number_is_data(tmp_path):
    path = write(tmp_path, "a.csv", "run,loss,note\na,3.2,ok\n#2,7.5\n# a remark\nc,3.1,ok\n")
    assert figures(verdict_of("loss > 4", path)) == ("falsified", 3, 1, 0, 3)


@pytest.mark.parametrize("text", ["a,loss\n1,3\n,\n2,3\n,\n", 'loss\n3\n""\n3\n\n'])
def test_a_row_without_values_is_undecided_and_not_counted(tmp_path, text):
    path = write(tmp_path, "a.csv", text)
    report = report_of("loss > 4", path)
    assert figures(report["C01"])[:4] == ("survived", 2, 0, 1)
    assert [(d.code, d.line) for d in report.diagnostics] == [("empty-row", 3)]
    assert report["C01"].undecided_examples[0].line == 3
    assert verdict_of("count() = 2", path).verdict == "falsified"


def test_a_name_with_a_slash_is_told_to_take_brackets(tmp_path):
    verdict = verdict_of("val/long_name > 1", write(tmp_path, "a.csv", "val/long_name\n2\n"))
    assert fault(verdict)[0] == "unknown-column" and "write [val/long_name]" in verdict.reason
    both = verdict_of("a/b > 1", write(tmp_path, "b.csv", "a,b,a/b\n1,2,3\n"))
    assert "[a/b]" in both.doubts[0]
