"""Workers and `show` on a real broker: age, time on a quiet topic, alerts, and an output topic."""

import datetime as dt
import json
import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest
from cli_support import listed, run, written
from engine_data import assert_holds, incident_log, records, selector
from quix import needs_quix
from scraping import free_port, scrape

import streamfeat
from streamfeat.engines import kafka

needs_quix()

from confluent_kafka import Consumer  # noqa: E402
from confluent_kafka.admin import NewTopic  # noqa: E402
from kafka_deployment import PATIENCE, ROOT  # noqa: E402

ROWS = records(800)
QUICK = ("--config=heartbeat.interval.ms=200", "--config=session.timeout.ms=2000")


@pytest.fixture
def output(live):
    """A function that gives all that the topic `live.output` has received."""
    live.output, received = f"{live.topic}-out", []
    live.admin.create_topics([NewTopic(live.output, 1)])[live.output].result(PATIENCE)
    with closing(
        Consumer(live.broker.config | {"group.id": live.output, "auto.offset.reset": "earliest"})
    ) as reader:
        reader.subscribe([live.output])

        def lines():
            received.extend(json.loads(message.value()) for message in reader.consume(1000, 0.05))
            return received

        yield lines


def show(live, *arguments):
    place = ["--broker", live.broker.address, "--to-topic", live.output]
    return live.launch("show", "-m", "streamfeat", "show", live.state, "--every", "0.2s", *place, *arguments)


def test_a_killed_worker_is_missed_by_show_progress_and_the_metrics(live, output):
    ports = free_port(), free_port()
    live.send([*ROWS[:399], b"{broken"])
    worker = live.launch_worker("a", "terms", "--label", "label", "--metrics", str(ports[0]), *QUICK)
    live.wait_until_saved()
    show(live, "-k", "3", "--metrics", str(ports[1]))
    first = live.wait(output)[0]
    assert (first["n"], listed(first)) == (400, pytest.approx(dict(selector(ROWS[:399]).top_k(3))))
    for port in ports:
        page = scrape(port)
        assert (page["rows_total"], page["bad_rows_total"], page["missing_partitions"]) == (400, 1, 0)
        assert page["kafka_lag"] == {(str(number), live.topic): 0 for number in range(4)}
        assert {(word, "") for word in listed(first)} <= page["score"].keys()

    worker.kill()
    live.send(ROWS[400:])
    live.wait(lambda: all(part.missing for part in live.progress()) and "missing" in live.log("show"))
    live.wait(lambda: output()[-1]["age"] > 5 and scrape(ports[1])["missing_partitions"] == 4)
    assert scrape(ports[1])["age_seconds"] > 5
    assert f"is missing: nobody has read {live.topic}-0, " in run("show", live.state).err

    live.launch_worker("a", "terms", "--label", "label", *QUICK)
    live.wait(lambda: output()[-1]["n"] == 800 and "has a worker again" in live.log("show"))
    assert_holds(kafka.read(live.state), ROWS[:399] + ROWS[400:])


def test_a_trend_fades_on_a_quiet_topic_but_not_while_the_worker_is_away(live):
    worker = live.launch_worker("a", "trends", "--recent", "2s", "--input-format", "lines")
    live.wait(lambda: any(part.lag == 0 for part in live.progress()))
    live.send([b"outage"] * 50, partitions=[0])
    live.wait_until_saved()
    worker.send_signal(signal.SIGSTOP)
    stopped = time.time()
    live.wait(lambda: time.time() > stopped + 3.5)
    assert kafka.read(live.state).n_recent == 50
    worker.send_signal(signal.SIGCONT)
    live.wait(lambda: kafka.read(live.state).n_recent == 0)


def test_alerts_equal_those_of_one_process_and_a_restart_repeats_none(live, output):
    log, one = incident_log(), streamfeat.Alerts(dt.timedelta(minutes=1), by="service", on="message")
    for record in log:
        one.learn_one(record, t=record["time"])
    expected = [json.loads(json.dumps(alert.to_dict())) for alert in one.poll()]
    assert {(alert["event"], alert["kind"]) for alert in expected} >= {
        ("close", "surge"),
        ("open", "silence"),
    }

    def send(part):
        """Each service has a partition, and the fourth stays empty."""
        for number, service in enumerate(("billing", "login", "search")):
            lines = [record for record in part if record["service"] == service]
            live.send(
                ['time={time} service={service} message="{message}"'.format(**r) for r in lines], [number]
            )

    worker = ("alerts", "--recent", "1m", "--by", "service", "--input-format", "logfmt", *QUICK)
    send(log[: len(log) // 2])
    live.launch_worker("a", *worker)
    live.launch_worker("b", *worker)
    live.wait_until_saved()
    first = show(live, "--state", live.folder / "sent")
    live.wait(output)
    first.terminate()
    assert first.wait(PATIENCE) == 143

    live.workers["a"].kill()  # its partitions fall behind, which must not pass for silence
    live.workers["b"].send_signal(signal.SIGSTOP)
    send(log[len(log) // 2 :])
    show(live, "--state", live.folder / "sent")
    live.workers["b"].send_signal(signal.SIGCONT)
    live.wait(lambda: len(output()) >= len(expected))
    assert output() == expected == written("show", live.state)


def test_show_refuses_a_topic_that_is_missing_or_forbidden(live, tmp_path):
    kafka.Sink(selector(), live.state, label="label")
    command = ["show", live.state, "--every", "1s", "--to-topic"]
    assert "no topic 'absent'" in run(*command, "absent", "--broker", live.broker.address).err
    secure = [f"--config={name}={value}" for name, value in live.broker.plain.items()]
    assert (
        "show needs Write" in run(*command, live.topic, "--broker", live.broker.secure_address, *secure).err
    )


def test_the_example_goes_from_log_lines_to_alerts_on_a_topic(broker):
    command = [sys.executable, ROOT / "examples" / "alert_service.py", broker.address]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=2 * PATIENCE)
    assert result.stdout.splitlines() == [
        "open surge billing database connection refused",
        "close surge billing database connection refused",
        "open silence login",
    ]
