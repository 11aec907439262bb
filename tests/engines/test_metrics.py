"""The page that `--metrics` serves."""

import socket
import subprocess
import threading
from types import SimpleNamespace

import pytest
from cli_support import COMMAND, refusal, until
from scraping import free_port, scrape

import streamfeat
from streamfeat.cli._service import metrics
from streamfeat.cli._service.options import Address
from streamfeat.cli._view.board import Board

TALLY = SimpleNamespace(read=7, bad=2, set_aside=1)


def serving(board):
    return metrics.serving(Address("127.0.0.1", port := free_port()), board, TALLY, lambda: None), port


def page_of(estimator):
    server, port = serving(Board(estimator))
    with server:
        return scrape(port)


def test_any_term_stays_one_label():
    terms = ['a"} 1\nfake_metric 2', "back\\slash", "\ud800", "x" * 300, "x" * 301, 1, "1"]
    model = streamfeat.TFIDF()
    model.learn_one(terms)
    page = page_of(model)
    assert {feature for feature, _ in page.pop("score")} == {*terms[:2], "\\ud800", "x" * 200, "1"}
    assert page == {"rows_total": 7, "bad_rows_total": 3, "late_rows_total": 0}


def test_series_are_bounded_whatever_the_keys():
    model = streamfeat.PerKey(streamfeat.TermSelector(50, on="text"), by="key")
    for key in range(300):
        for label in "ab":
            model.learn_one({"key": key, "text": [f"{label}{n}" for n in range(30)]}, label)
    assert len(page_of(model)["score"]) == 1000


def test_a_scrape_does_not_wait_for_a_busy_estimator(monkeypatch):
    monkeypatch.setattr(metrics, "_PATIENCE", 0.01)
    server, port = serving(board := Board(streamfeat.TFIDF()))
    with server, board.lock:
        before = threading.active_count()
        assert [scrape(port)["rows_total"] for _ in range(20)] == [7] * 20
        until(lambda: threading.active_count() <= before + 1)


def test_a_command_serves_its_current_top_k():
    command = [*COMMAND, "terms", "-", "-k", "1", "--window", "2", "--metrics", str(port := free_port())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        until(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
        for n, word in enumerate(["oil", "wheat"], 1):
            process.stdin.write(f"{word}\n{word}\n".encode())
            process.stdin.flush()
            until(lambda: list(scrape(port).get("score", ())) == [(word, "")])  # noqa: B023
            assert scrape(port)["rows_total"] == 2 * n


def test_a_port_in_use_is_refused_before_any_reading(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        message = refusal("terms", "-", "--metrics", port, "--state", tmp_path / "s", stdin=b"oil\n")
    assert f"--metrics cannot listen on 127.0.0.1:{port}" in message
    assert not (tmp_path / "s").exists()


@pytest.mark.parametrize("address", ["", "0", "65536", "localhost", "localhost:http"])
def test_what_is_no_address_is_refused(address):
    assert "expected a port" in refusal("terms", "-", f"--metrics={address}")
