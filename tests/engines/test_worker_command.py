"""`streamfeat worker`, with a list of messages in place of the broker."""

import json
import shutil
from pathlib import Path

import pytest
from cli_support import json_lines, refusal, run, scores
from engine_data import VARIED
from quix import needs_quix
from sklearn.metrics import mutual_info_score

from streamfeat.engines.kafka._learner import Job

PLACE = ("--broker", "127.0.0.1:1", "--topic", "mail", "--state")


@pytest.fixture
def topic(monkeypatch):
    """The messages that a worker will find, dealt to three partitions from offset 20."""
    needs_quix()
    messages = []

    def work(worker):
        job = Job(worker._estimator, worker._directory, worker._schema, worker.tally)
        values = [(m if isinstance(m, str) else json.dumps(m)).encode() for m in messages]
        for number in range(min(3, len(values))):
            learner = job.learner("mail", number)
            learner.learn([(offset, value, 0) for offset, value in enumerate(values[number::3], 20)])
            learner.save()

    monkeypatch.setattr("streamfeat.engines.kafka._worker.Worker.run", work)
    return messages


@pytest.mark.parametrize(
    "arguments",
    [
        "trends --text e.text --time e.time --recent 20s --by e.service",
        "phrases --text e.text --min-count 2",
        "phrases --text e.text --text e.os --min-count 2",
        "terms --text e.text --label e.labels --multilabel --strategy per_label",
        "columns --label e.amount --target number --method bins --time e.time --half-life 1m",
        "columns --label e.os --ignore e.noise --ignore e.time --weight e.weight",
        "terms --text e.text --text e.os --by e.service --by e.label",
        "terms --analyzer fields --label e.label",
        "terms --fields e.os,e.load --label e.label",
        "terms --text e.text --fields e.os --label e.label",
        "terms --text e.text --analyzer log --label e.label",
    ],
)
def test_workers_rank_as_the_command_does(topic, tmp_path, arguments):
    kind, *flags = arguments.split()
    fields = ("load", "noise", "os", "amount", "time") if kind == "columns" else VARIED[0]
    weight = {"weight": 2} if "--weight" in flags else {}
    topic += [{"e": {name: row[name] for name in fields} | weight} for row in VARIED]
    assert run("worker", kind, *flags, *PLACE, tmp_path).status == 0
    alone = run(kind, "-", *flags, "--format", "csv", stdin=json_lines(*topic))
    ours, theirs = (done.out.splitlines() for done in (run("show", tmp_path, "--format", "csv"), alone))
    assert len(ours) > 2
    for mine, other in zip(ours[1:], theirs[1:], strict=True):
        (name, score), (expected_name, expected) = mine.rsplit(",", 1), other.rsplit(",", 1)
        assert (name, float(score)) == (expected_name, pytest.approx(float(expected)))


def test_a_version_1_folder_of_columns_resumes_with_the_command_that_wrote_it(topic, tmp_path):
    """The folder holds the first 40 of these rows, in two partitions."""
    rows = [{"size": i % 5, "os": "ab"[i % 3 == 0], "label": i % 5 > 2, "t": i} for i in range(80)]
    folder = shutil.copytree(Path(__file__).parents[1] / "released" / "v1" / "kafka_columns", tmp_path / "d")
    topic += rows[40:]
    command = "worker columns --label label --discrete all --time t --window 1m"
    assert run(*command.split(), *PLACE, folder).status == 0
    columns = {name: [row[name] for row in rows[-60:]] for name in rows[0]}
    expected = {name: mutual_info_score(columns[name], columns["label"]) for name in ("size", "os")}
    assert scores("show", folder) == pytest.approx(expected)
    refused = run(*command.replace("1m", "2m").split(), *PLACE, folder)
    assert "belongs to another estimator" in refused.err and "--window" in refused.err


def access_line(i):
    status, path = (503, "/api/orders") if i % 5 == 0 else (200, f"/page/{i % 3}")
    time = f"17/May/2015:10:{i // 60:02}:{i % 60:02} +0000"
    return f'10.0.0.{i % 4} - - [{time}] "GET {path} HTTP/1.1" {status} {i * 7 % 90 + status} "-" "curl"'


@pytest.mark.parametrize(
    "arguments",
    [
        "terms --input-format access --label status --window 1m",
        "terms --input-format access --label status --fields ip,bytes",
        "columns --input-format access --label status --ignore time",
        r"terms --pattern \[(?P<time>\S+).*GET.(?P<message>\S+) CLOCK --window 1m",
        "terms --input-format lines --max-df 1.0",
    ],
)
def test_workers_read_lines_of_text_as_the_command_does(topic, tmp_path, arguments):
    kind, *flags = arguments.replace("CLOCK", "--time time --time-format %d/%b/%Y:%H:%M:%S").split()
    topic += map(access_line, range(150))
    assert run("worker", kind, *flags, *PLACE, tmp_path).status == 0
    alone = scores(kind, "-", *flags, stdin="\n".join(topic).encode())
    shown = scores("show", tmp_path, "-k", len(alone))
    assert shown == pytest.approx(alone) and len(alone) > 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--input-format syslog --text msg", "syslog has no field 'msg', only time, host"),
        ("--pattern (?P<body>.*)", "the pattern has no field 'message', only body"),
        ("--pattern (", "not a regular expression"),
        ("--input-format lines --label kind", "a plain line has no field 'kind'"),
        ("--config a=1 --config a=secret", "a is given twice (see"),
    ],
)
def test_options_under_which_no_message_could_be_read_are_refused(topic, tmp_path, arguments, message):
    assert message in refusal("worker", "terms", *arguments.split(), *PLACE, tmp_path / "d")
    assert not (tmp_path / "d").exists()


def test_a_worker_starts_from_a_state_whose_columns_had_other_names(topic, tmp_path):
    history = json_lines({"text": "win cash", "label": "spam"}, {"text": "lunch", "label": "ham"})
    scores("terms", "-", "--label", "label", "--state", tmp_path / "past", stdin=history)
    topic += [{"body": "win", "kind": "spam"}, {"body": "late lunch", "kind": "ham"}]
    flags = ("--text", "body", "--label", "kind", "--start-from", tmp_path / "past")
    assert run("worker", "terms", *flags, *PLACE, tmp_path / "d").status == 0
    assert scores("show", tmp_path / "d")["win"] == pytest.approx(mutual_info_score([0, 1], [0, 1]))


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        ("terms", "--every 1s --to-topic out", "--to-topic needs --broker"),
        ("terms", "--metrics 9400", "--metrics needs --every"),
        ("terms", "--state sent", "a ranking needs none"),
        ("alerts", "--plot a.png", "--plot is for rankings"),
        ("alerts", "--format csv", "cannot go with --format csv"),
        ("alerts", ".", "one folder at a time"),
    ],
)
def test_what_show_cannot_do_is_refused_by_name(topic, tmp_path, monkeypatch, kind, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert run("worker", kind, *PLACE, ".").status == 0
    assert message in refusal("show", ".", *arguments.split())


def test_the_state_of_show_belongs_to_one_folder(topic, tmp_path):
    for name in "ab":
        assert run("worker", "alerts", *PLACE, tmp_path / name).status == 0
    assert run("show", tmp_path / "a", "--state", tmp_path / "sent").status == 0
    assert "does not follow the workers of" in refusal("show", tmp_path / "b", "--state", tmp_path / "sent")
