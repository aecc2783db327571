import json
import signal
import socket
import subprocess
import sys
import urllib.request

import pytest

import epistemic


def test_a_foreign_host_is_refused(serve, example):
    viewer = serve(example)
    for host in ("example.test", f"localhost.example.test:{viewer.port}", "127.0.0.1@example.test", ""):
        for path in ("/", "/version", "/figure"):
            reply = viewer.get(path, headers={"Host": host})
            assert (reply.status, "QK-norm" in reply.text) == (403, False)
    assert viewer.get(headers={"Host": "localhost:9000"}).status == 200  # through a tunnel


def test_it_only_reads(serve, example):
    before = {path: path.read_bytes() for path in example.rglob("*") if path.is_file()}
    viewer = serve(example)
    assert {viewer.get(method=method).status for method in ("POST", "PUT", "DELETE")} == {405}
    viewer.page(entry="C06", whatif="1")
    assert {path: path.read_bytes() for path in example.rglob("*") if path.is_file()} == before


def test_the_page_may_load_nothing_foreign_or_inline(serve, example):
    policy = serve(example).get().headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


def test_only_the_aras_own_pictures_are_served(serve, marked_up):
    outside = marked_up.parent / "outside.png"
    outside.write_bytes(b"not for the page")
    (marked_up / "evidence/link.png").symlink_to(outside)
    (marked_up / "evidence/up").symlink_to(marked_up.parent)
    viewer = serve(marked_up)
    picture = viewer.get("/figure", ara="ara", path="evidence/figures/plot.svg")
    assert picture.data == (marked_up / "evidence/figures/plot.svg").read_bytes()
    assert picture.headers["Content-Security-Policy"].startswith("sandbox;")
    elsewhere = ("../outside.png", str(outside), "evidence/link.png", "evidence/up/outside.png")
    for path in (*elsewhere, "evidence/report.html", "logic/claims.md", ""):
        assert viewer.get("/figure", ara="ara", path=path).status == 404
    assert viewer.get("/../outside.png").status == 404
    assert viewer.get("/figure", ara="ara", path="a\0.png").status == 400


def test_the_version_moves_with_the_folder_and_only_then(serve, example):
    viewer = serve(example)
    first = viewer.get("/version").text
    viewer.page(q="claims as of 2026-03-09")
    assert viewer.get("/version").text == first
    claims = example / "logic/claims.md"
    claims.write_text(claims.read_text().replace("The data is not", "The corpus is not"))
    assert viewer.get("/version").text != first
    assert "The corpus is not" in viewer.page()


def test_it_follows_a_store_that_another_writes_to(serve, example, store_url):
    with epistemic.open(store_url, create=True) as store:
        store.import_ara(example)
        viewer = serve(store_url)
        first = viewer.get("/version").text
        assert "Try a smaller batch" not in viewer.page(q="questions")
        store.record([{"op": "log", "type": "question", "title": "Try a smaller batch"}])
    assert viewer.get("/version").text != first
    assert "Try a smaller batch" in viewer.page(q="questions")


def test_a_folder_that_goes_is_reported_and_may_come_back(serve, example):
    viewer = serve(example)
    away = example.rename(example.parent / "away")
    reply = viewer.get()
    assert (reply.status, "is gone" in reply.text) == (503, True)
    away.rename(example)
    assert "QK-norm" in viewer.page()


def test_the_command_prints_its_address_and_stops_on_ctrl_c(example):
    command = [sys.executable, "-m", "epistemic", "serve", "--ara", example, "--port", "0", "--json"]

    def heed_ctrl_c():  # a shell's background job ignores it, and so would the child
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=heed_ctrl_c) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            assert url.startswith("http://127.0.0.1:")
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
                assert b"QK-norm" in reply.read()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()


@pytest.mark.parametrize("code", ["port-unavailable", "usage"])
def test_a_port_that_cannot_be_had_is_refused(cli, example, code):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = 70000 if code == "usage" else taken.getsockname()[1]
        outcome = cli("serve", "--ara", example, "--port", port, "--json")
    assert (outcome.code, outcome.json["error"]["code"]) == (2, code)
