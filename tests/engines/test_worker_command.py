"""`streamfeat worker`, with a list of messages in place of the broker."""

import json
import shutil
from pathlib import Path

import pytest
from cli_support import json_lines, run, scores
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
        for number in range(3):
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
        "terms --text e.text --label e.labels --multilabel --strategy per_label",
        "columns --label e.amount --target number --method bins --time e.time --half-life 1m",
    ],
    ids=lambda arguments: arguments.split()[0],
)
def test_workers_rank_as_the_command_does(topic, tmp_path, arguments):
    kind, *flags = arguments.split()
    fields = ("load", "noise", "os", "amount", "time") if kind == "columns" else VARIED[0]
    topic += [{"e": {name: row[name] for name in fields}} for row in VARIED]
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
