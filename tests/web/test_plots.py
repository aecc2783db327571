"""The plots of a verdict, through its three doors: the viewer, the exported page and `validate --html`."""

import html
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import epistemic
from epistemic.falsify import kept_evidence, recorded_evidence
from epistemic.web import single_file
from tests.web.page_text import panel, words


def svgs(page):
    return [
        ElementTree.fromstring(svg) for svg in re.findall(r'<svg viewBox="[^"]*" role="img".*?</svg>', page)
    ]


def marks(svg, kind):
    groups = [group for group in svg.iter("g") if f"plot-{kind}" in group.get("class", "").split()]
    return [(float(use.get("x")), float(use.get("y"))) for group in groups for use in group.iter("use")]


def boundary(svg):
    """The x and y at which the first boundary line starts."""
    path = svg.find(".//g[@class='plot-boundary']/path")
    return tuple(map(float, path.get("d").split()[1:3]))


def claim(clause, scope=None, id="C01", tested_on="runs*.csv"):
    holds = f"- **Holds when**: `{scope}`\n" if scope else ""
    fields = f"{holds}- **Falsified when**: `{clause}`\n- **Tested on**: `{tested_on}`\n"
    return f"## {id}: It holds\n- **Status**: supported\n{fields}\n"


@pytest.fixture
def recorded(cli, make_ara, tmp_path):
    """`recorded(claims, *tables)` records each table in turn, and gives the ARA."""

    def record(claims, *tables, options=()):
        ara = make_ara({"logic/claims.md": claims})
        for n, table in enumerate(tables):
            (tmp_path / f"runs{n}.csv").write_text(table, encoding="utf-8")
            assert cli("validate", tmp_path / f"runs{n}.csv", "--record", "--ara", ara, *options).code < 2
        return ara

    return record


@pytest.fixture
def report(cli, tmp_path):
    def write(*arguments):
        outcome = cli("validate", *arguments, "--html", tmp_path / "report.html")
        return outcome, (tmp_path / "report.html").read_text(encoding="utf-8")

    return write


def exported(cli, ara, *options):
    outcome = cli("export", ara.parent / "page.html", "--ara", ara, *options)
    assert outcome.code == 0, outcome.err
    return (ara.parent / "page.html").read_text(encoding="utf-8")


def test_all_three_doors_draw_the_same_plots(cli, serve, report, example):
    _, sent = report(example.parent / "new_runs.csv", "--only", "C07", "--record", "--ara", example)
    by_layers, _ = drawn = svgs(sent)
    assert (len(marks(by_layers, "failed")), len(marks(by_layers, "passed"))) == (3, 6)
    _, level = boundary(by_layers)
    assert (
        max(y for _, y in marks(by_layers, "failed")) < level < min(y for _, y in marks(by_layers, "passed"))
    )
    assert "Each trial, by layers" in sent and "falsified above 4" in sent and "plot-scope" in sent
    for page in (serve(example).page(entry="C07"), exported(cli, example)):
        assert list(map(ElementTree.tostring, svgs(page))) == list(map(ElementTree.tostring, drawn))


def test_a_test_from_the_viewer_draws_what_validate_does_and_writes_nothing(cli, serve, report, example):
    def files():
        return {path: path.read_bytes() for path in example.parent.rglob("*") if path.is_file()}

    sent, exported_page = report("--only", "C07", "--ara", example)[1], exported(cli, example)
    viewer = serve(example)
    offered, before = viewer.page(entry="C07"), files()
    assert "Test it now" in offered and not svgs(offered) and "Test it now" not in exported_page
    page = viewer.page(entry="C07", test="C07")
    assert list(map(ElementTree.tostring, svgs(page))) == list(map(ElementTree.tostring, svgs(sent))) != []
    assert "Tested now, and not recorded falsified 3 counterexamples in 17 trials" in panel(page)
    assert "None is on file" in panel(page) and files() == before
    (example.parent / "new_runs.csv").unlink()
    assert "not recorded survived" in panel(viewer.page(entry="C07", test="C07"))
    for entry, test in (("C06", "C07"), ("C03", "C03"), ("N01", "N01"), ("C99", "C99")):
        assert "Tested now" not in viewer.page(entry=entry, test=test)


def test_a_store_offers_no_test(cli, serve, example, store_url, monkeypatch):
    assert cli("import", example, "--store", store_url).code == 0
    monkeypatch.chdir(example.parent)
    page = serve(store_url).page(entry="C07", test="C07")
    assert "Test it now" not in page and "Tested now" not in page


@pytest.mark.parametrize("pattern", ["../../private.csv", "link.csv", "../../*.csv"])
def test_evidence_outside_the_project_gets_no_verdict_in_the_viewer(serve, tmp_path, monkeypatch, pattern):
    ara = tmp_path / "project/ara"
    (ara / "logic").mkdir(parents=True)
    (ara / "logic/claims.md").write_text(claim("mean(x) > 5 per arm", tested_on=f"runs.csv`, `{pattern}"))
    (ara / "runs.csv").write_text("arm,x\nopen,1\n")
    (tmp_path / "private.csv").write_text("arm,x\nunpublished,9\n")
    (ara.parent / "link.csv").symlink_to(tmp_path / "private.csv")
    monkeypatch.chdir(ara.parent)
    page = serve(ara).page(entry="C01", test="C01")
    assert "reads no evidence outside" in panel(page) and "unpublished" not in page and not svgs(page)


def test_a_test_from_the_viewer_tells_why_it_has_no_result(serve, make_ara, tmp_path, markup):
    (tmp_path / "runs.csv").write_text("x\n1\n")
    claims = claim("nope(x) > 1") + claim("x > 1", id="C02", tested_on=markup)
    viewer = serve(make_ara({"logic/claims.md": claims}))
    assert "there is no function nope" in panel(viewer.page(entry="C01", test="C01"))
    page = viewer.page(entry="C02", test="C02")
    assert "untested No file matches" in panel(page) and "<img src=x" not in page


def test_a_store_draws_from_its_own_copy(cli, serve, example, store_url):
    cli("validate", example.parent / "new_runs.csv", "--record", "--ara", example)
    assert cli("import", example, "--store", store_url).code == 0
    shutil.rmtree(example.parent)
    assert len(marks(svgs(serve(store_url).page(entry="C07"))[0], "failed")) == 3


@pytest.mark.parametrize("options", [(), ("--only", "C09"), ("--only", "C09", "--strict"), ("--json",)])
def test_the_report_changes_neither_the_exit_code_nor_the_output(cli, report, example, options):
    outcome, page = report("--ara", example, *options)
    assert (outcome.code, outcome.out) == cli("validate", "--ara", example, *options)[:2]
    assert "<script" not in page and not re.search(r'\b(src|style)=|href="(?!#|data:)', page)


def test_the_report_replaces_only_a_report(cli, report, example, tmp_path):
    report("--ara", example, "--only", "C01")
    assert "C07" in report("--ara", example)[1]
    for other in (example.parent / "new_runs.csv", example):
        error = cli("validate", "--html", other, "--ara", example, "--record", "--json").json["error"]
        assert error["code"] == "exists"
    assert not (example / "evidence/recorded").exists()


def test_the_report_tells_of_errors_and_warns_of_personal_paths(report, make_ara):
    ara = make_ara({"logic/claims.md": claim("nope(x) > 1").replace("It holds", "See /home/ada/runs")})
    outcome, page = report("--ara", ara)
    assert outcome.code == 2 and "there is no function nope" in page
    assert "personal-path" in outcome.err


def test_the_history_shows_each_recordings_interval_and_this_runs(serve, report, recorded, tmp_path):
    tables = [f"x\n{values}\n" for values in ("1\n9", "4\n5\n6")]
    ara = recorded(claim("mean(x) > 8 with 95% confidence"), *tables)
    history = svgs(serve(ara).page(entry="C01"))[-1]
    assert re.fullmatch(
        r"mean\(x\): N01 · \S+ 5 \(-46 to 56\), n=2, inconclusive; "
        r"N02 · \S+ 5.0 \(2.5 to 7.5\), n=3, survived",
        history.get("aria-label"),
    )
    assert marks(history, "survived")[0][0] < boundary(history)[0]
    assert "this run" not in report(tmp_path / "runs1.csv", "--ara", ara)[1]
    assert "this run 5 (1 to 9), n=5" in report("--ara", ara)[1]


def test_the_history_keeps_the_order_of_the_groups(serve, recorded):
    ara = recorded(claim("mean(x) > 5 per lr"), "lr,x\n2,4\n1,1\n", "lr,x\n2,3\n1,2\n")
    history = svgs(serve(ara).page(entry="C01"))[-1].get("aria-label")
    assert re.findall(r"lr (\d) · N0(\d)", history) == [("1", "1"), ("1", "2"), ("2", "1"), ("2", "2")]


def test_the_history_of_rows_counts_them_and_keeps_other_clauses_apart(cli, serve, recorded, tmp_path):
    ara = recorded(claim("x > 1"), "x\n0\n")
    for n, (text, table) in enumerate([(claim("x > 5"), "1\n2"), (claim("x > 5", "x > 0"), "3\n7\n4")], 1):
        (ara / "logic/claims.md").write_text(text)
        (tmp_path / f"runs{n}.csv").write_text(f"x\n{table}\n")
        cli("validate", tmp_path / f"runs{n}.csv", "--record", "--ara", ara)
    text = panel(serve(ara).page(entry="C01"))
    assert re.search(r"N02\* · \S+ 0 of 2 failed .*N03 · \S+ 1 of 3 failed", text)
    assert "* Under another scope. Left out: 1 recording of another clause." in text


def spoil_tree(old, new):
    def spoil(ara, kept):
        tree = ara / "trace/exploration_tree.yaml"
        assert old in tree.read_text()
        tree.write_text(tree.read_text().replace(old, new))

    return spoil


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda ara, kept: kept.unlink(), "runs0.csv is not here"),
        (lambda ara, kept: kept.write_text("x\n2\n8\n"), "runs0.csv has changed since it was recorded"),
        (lambda ara, kept: (kept.unlink(), kept.symlink_to(ara.parent / "runs0.csv")), "runs0.csv"),
        (spoil_tree("counterexamples: 1", "counterexamples: 2"), "does not give the recorded result"),
        (spoil_tree("x > 5", "x > 50"), "does not give the recorded result"),
        (spoil_tree("x > 5", "x > > 5"), "its clause can't be run on its evidence"),
        (spoil_tree("evidence_files:", "other_files:"), "it names no evidence file"),
        (spoil_tree("evidence/recorded/", "../../"), "is not here"),
    ],
)
def test_evidence_that_is_not_as_recorded_gets_a_sentence_and_no_plot(serve, recorded, spoil, why):
    ara = recorded(claim("x > 5"), "x\n1\n9\n")
    viewer = serve(ara)
    assert svgs(viewer.page(entry="C01"))
    spoil(ara, *ara.glob("evidence/recorded/*/*.csv"))
    page = viewer.page(entry="C01")
    assert not svgs(page) and re.search(f"Its evidence is not drawn, since .*{why}", panel(page))


def test_evidence_that_was_too_large_to_keep_gets_a_sentence(serve, recorded, monkeypatch):
    monkeypatch.setattr(kept_evidence, "LARGEST_KEPT", 1)
    text = panel(serve(recorded(claim("x > 5"), "x\n1\n9\n", "x\n2\n")).page(entry="C01"))
    assert "since runs1.csv was too large to keep" in text and "1 of 2 failed" in text


def test_evidence_that_is_too_large_to_read_again_gets_a_sentence(serve, recorded, monkeypatch):
    monkeypatch.setattr(recorded_evidence, "MOST_BYTES", 1)
    assert "since it is over" in panel(serve(recorded(claim("x > 5"), "x\n1\n")).page(entry="C01"))


def test_a_log_that_has_grown_is_drawn_as_it_was(cli, serve, make_ara):
    ara = make_ara({"logic/claims.md": claim("x > 5"), "evidence/runs.csv": "x\n1\n2\n"})
    cli("validate", "--record", "--ara", ara)
    (ara / "evidence/runs.csv").write_text("x\n1\n2\n9\n")
    (svg,) = svgs(serve(ara).page(entry="C01"))
    assert (len(marks(svg, "passed")), marks(svg, "failed")) == (2, [])


def test_a_decimal_mark_is_found_again_or_nothing_is_drawn(serve, recorded):
    claims = claim("x > 5") + claim("x > 5000", id="C02")
    viewer = serve(recorded(claims, 'x\n"1,234"\n', options=("--decimal", "comma")))
    assert len(marks(svgs(viewer.page(entry="C01"))[0], "passed")) == 1
    assert "a decimal point or a decimal comma" in panel(viewer.page(entry="C02"))


def test_run_folders_are_joined_again(cli, serve, make_ara, tmp_path):
    ara = make_ara({"logic/claims.md": claim("lr < 1 but loss > 5", tested_on="sweep")})
    for name, loss in (("a", 1), ("b", 9)):
        (tmp_path / "sweep" / name).mkdir(parents=True)
        (tmp_path / "sweep" / name / "config.json").write_text('{"lr": 0.1}')
        (tmp_path / "sweep" / name / "metrics.json").write_text(f'{{"loss": {loss}}}')
    assert cli("validate", "--record", "--ara", ara).code == 1
    assert len(marks(svgs(serve(ara).page(entry="C01"))[0], "failed")) == 1


def test_groups_by_file_are_drawn_again(cli, serve, make_ara, tmp_path):
    ara = make_ara({"logic/claims.md": claim("mean(x) > 8 with 95% confidence per file")})
    for n in (1, 2):
        (tmp_path / f"runs{n}.csv").write_text(f"x\n{n}\n2.5\n3\n")
    cli("validate", "--record", "--ara", ara)
    assert len(marks(svgs(serve(ara).page(entry="C01"))[0], "survived")) == 2


def test_a_slices_page_draws_only_the_evidence_in_the_slice(cli, recorded, tmp_path):
    claims = claim("mean(x) > 5 per arm", tested_on="runs0.csv")
    claims += claim("mean(y) > 5 per arm", id="C02", tested_on="runs1.csv")
    ara = recorded(claims, "arm,x\nshared,1\n", "arm,y\nprivate,1\n")
    assert "private" in exported(cli, ara)
    (tmp_path / "page.html").unlink()
    page = exported(cli, ara, "--select", "claims where id = C01")
    assert "private" not in page and "shared" in page


def test_a_page_says_which_verdicts_it_does_not_plot(cli, recorded, monkeypatch):
    monkeypatch.setattr(single_file, "MOST_PLOTTED", 1)
    ara = recorded(claim("x > 5") + claim("x > 6", id="C02"), "x\n1\n")
    assert "page-partial" in cli("export", ara.parent / "page.html", "--ara", ara).err
    page = (ara.parent / "page.html").read_text()
    assert len(svgs(page)) == 1 and "this page plots only 1 verdict" in page


def test_text_stays_text(report, make_ara, tmp_path):
    name, group = "损失 <b>$a$ 'é'", "$\\x$ <i>&日本\x07\uffff"
    claims = claim(f"mean([{name}]) > 5 per arm") + claim(f"[{name}] > 5", 'arm != "z"', id="C02")
    (tmp_path / "runs.csv").write_text(f"arm,{name}\n{group},1\n", encoding="utf-8")
    outcome, page = report("--ara", make_ara({"logic/claims.md": claims}))
    assert "<b>$" not in page and "<i>" not in page and not outcome.err
    assert f"mean([{name}])" in html.unescape(page)
    for svg in svgs(page):
        assert "$\\x$ <i>&日本\\x07\ufffd" in [text.text for text in svg.iter("text")]


def test_a_sample_says_so_and_keeps_every_counterexample(report, make_ara, tmp_path):
    (tmp_path / "runs.csv").write_text(
        "x\n" + "".join(f"{9 if n % 1000 == 7 else 1}\n" for n in range(20_000))
    )
    _, page = report("--ara", make_ara({"logic/claims.md": claim("x > 5")}))
    assert len(marks(svgs(page)[0], "failed")) == 20
    assert "A sample: 420 of 20,000 are drawn, with every counterexample." in words(page)


@pytest.mark.slow
@pytest.mark.parametrize(
    "values",
    [
        "inf 1 -inf",
        "1e308 -1e308 1",
        "5e-324 1e-320 0",
        "5 5 5",
        "1e15 1000000000000001",
        "1e-90 1 1e90 1e-80",
    ],
)
def test_any_numbers_are_drawn(report, make_ara, tmp_path, values):
    clauses = [
        "x > 5",
        "x rises",
        "mean(x) > 5",
        "mean(x) > 5 with 95% confidence",
        "x != 5 per x",
        "x > 1e200",
    ]
    claims = "".join(claim(clause, "x != 7", id=f"C{n}") for n, clause in enumerate(clauses, 1))
    (tmp_path / "runs.csv").write_text("x\n" + values.replace(" ", "\n"))
    outcome, page = report("--ara", make_ara({"logic/claims.md": claims}))
    assert outcome.code < 2 and "is not drawn" not in page and not outcome.err
    for svg in svgs(page):
        width, height = map(float, svg.get("viewBox").split()[2:])
        for use in svg.iter("use"):
            assert 0 <= float(use.get("x")) <= width and 0 <= float(use.get("y")) <= height
    assert len(marks(svgs(page)[0], "failed") + marks(svgs(page)[0], "falsified")) >= outcome.code


def test_long_names_that_differ_at_their_ends_are_told_apart(report, make_ara, tmp_path):
    names = [f"{'a-long-name/' * 8}{end}" for end in ("r16", "r64")]
    (tmp_path / "runs.csv").write_text("m,x\n" + "".join(f"{name},{n}\n" for name in names for n in (1, 2)))
    claims = claim("mean(x) > 5 with 95% confidence per m") + claim("x > 5 per m", id="C02")
    _, page = report("--ara", make_ara({"logic/claims.md": claims}))
    *by_group, by_row = ([text.text for text in svg.iter("text")] for svg in svgs(page))
    for texts in by_group:
        assert [text[-3:] for text in texts if text and "…" in text] == ["r16", "r64"]
    assert {"A", "B"} <= set(by_row) and re.search(r"A: a-long\S+r16 ?B: a-long\S+r64", words(page))


def test_groups_that_span_decades_lie_clear_of_the_boundary(report, make_ara, tmp_path):
    (tmp_path / "runs.csv").write_text("g,x\na,1\nb,50\nc,50000\nd,inf\n")
    _, page = report("--ara", make_ara({"logic/claims.md": claim("mean(x) > 10 per g")}))
    values = svgs(page)[0]
    (b, _), (c, _), (d, _) = marks(values, "falsified")
    assert marks(values, "survived")[0][0] + 20 < boundary(values)[0] < b - 20 and c < d < 355
    assert page.count("(log scale)") == 2


def test_ties_that_hide_one_another_are_counted(report, make_ara, tmp_path):
    (tmp_path / "runs.csv").write_text("n,x\n" + "".join(f"{n},1\n" for n in [*range(12), 3, 3]))
    _, page = report("--ara", make_ara({"logic/claims.md": claim("x > 5", "n < 99")}))
    assert "Hidden behind an equal value: 2 points." in page


def test_matplotlib_loads_only_to_draw(example):
    script = (
        "import sys, epistemic, epistemic.web.routes as web;"
        "store = epistemic.open(sys.argv[1]); store.validate()._repr_html_();"
        "web.Site(store).page(web.Address(entry='C07')); assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, example], check=True)


def test_an_answer_and_a_report_are_tables_in_a_notebook(example, marked_up, markup):
    def rows(shown):
        table = ElementTree.fromstring(shown._repr_html_())
        return [[cell.text for cell in row] for row in table.iter("tr")]

    with epistemic.open(example) as store:
        answer = store.query("which claims depend on C09")
        assert rows(answer)[0] == list(answer.columns) and [row[0] for row in rows(answer)[1:]] == answer.ids
        assert answer.summary in answer._repr_html_()
        assert ["status", "supported"] in rows(store.query("show C07"))
        assert rows(store.query("claims tagged nothing")) == []
        assert rows(store.validate())[1][:2] == ["C07", "falsified"]
    with epistemic.open(marked_up) as store:
        assert markup in rows(store.query("claims"))[1] and markup in rows(store.validate())[1]
    long = epistemic.Answer([{"n": n} for n in range(150)], ("n",))
    assert len(rows(long)) == 101 and "The first 100 of 150 rows" in long._repr_html_()


def test_evidence_is_read_in_a_jupyter_kernel_that_lacks_ipywidgets(example):
    script = (
        "import sys, types; ipython = sys.modules['IPython'] = types.ModuleType('IPython');"
        "ipython.get_ipython = lambda: types.SimpleNamespace(config={'IPKernelApp': {}});"
        "sys.modules['ipywidgets'] = None;"
        "import epistemic; assert 'falsified' in epistemic.open(sys.argv[1]).validate()._repr_html_()"
    )
    subprocess.run([sys.executable, "-c", script, example], check=True)
