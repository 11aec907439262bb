"""Workers against a real broker. Every step waits for a condition, never for a length of time."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from engine_data import assert_holds, records, selector
from quix import needs_quix

from streamfeat.engines import kafka

needs_quix()

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition  # noqa: E402
from confluent_kafka.admin import (  # noqa: E402
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    AdminClient,
    NewTopic,
    ResourcePatternType,
    ResourceType,
)

pytestmark = pytest.mark.skipif(
    os.environ.get("STREAMFEAT_TEST_KAFKA") != "1",
    reason="starts a Kafka broker, which needs Java and Maven; set STREAMFEAT_TEST_KAFKA=1 to run",
)

ROOT = Path(__file__).parents[2]
ROWS = records(6000)
PATIENCE = 90
NO_COORDINATOR_YET = {
    KafkaError.NOT_COORDINATOR,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
}

# Once the file named by the last argument exists, the worker's next save meets the fault that it names.
WORKER = """
import os, pathlib, signal, sys
import streamfeat
from streamfeat.engines import kafka

broker, topic, directory, trigger = sys.argv[1:]
trigger, save = pathlib.Path(trigger), streamfeat.TermSelector.save

def faulty_save(estimator, path):
    fault = trigger.read_text() if trigger.exists() else None
    if fault == "freeze before save":
        trigger.unlink()
        os.kill(os.getpid(), signal.SIGSTOP)
    if fault == "kill before save":
        os.kill(os.getpid(), signal.SIGKILL)
    save(estimator, path)
    if fault == "kill after save":
        os.kill(os.getpid(), signal.SIGKILL)

streamfeat.TermSelector.save = faulty_save
config = {"client.id": trigger.name, "session.timeout.ms": 3000, "heartbeat.interval.ms": 300,
          "reconnect.backoff.max.ms": 500}
kafka.run(streamfeat.TermSelector(on="text"), broker=broker, topic=topic, directory=directory, group=topic,
          label="label", checkpoint_interval=0.2, config=config)
"""


class Broker:
    def __init__(self, directory):
        self.directory = directory
        self.address = self.control("start")
        self.config = {"bootstrap.servers": self.address, "enable.metrics.push": False, "log_level": 0}
        self.secure_address = (directory / "secure-address").read_text().strip()
        self.tls = {"security.protocol": "sasl_ssl", "ssl.ca.location": str(directory / "certificate.pem")}
        self.plain = self.tls | {
            "sasl.mechanism": "PLAIN",
            "sasl.username": "worker",
            "sasl.password": "secret",
        }

    def control(self, command):
        arguments = [ROOT / ".ci" / "kafka", command, self.directory]
        return subprocess.run(arguments, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


class Deployment:
    """A topic of four partitions, with a group of the same name, a directory and workers."""

    def __init__(self, broker, folder):
        self.broker, self.folder, self.topic, self.state = broker, folder, folder.name, folder / "state"
        self.workers = {}
        self.admin = AdminClient(broker.config)
        self.create_topic()

    def create_topic(self):
        self.ends = [0] * 4
        self.admin.create_topics([NewTopic(self.topic, 4)])[self.topic].result(PATIENCE)
        self.producer = Producer(
            self.broker.config | {"enable.idempotence": True, "reconnect.backoff.max.ms": 500}
        )

    def delete_topic(self):
        self.admin.delete_topics([self.topic])[self.topic].result(PATIENCE)

    def let_read(self, kind, allowed=True):
        """Grant or withdraw the permission of the user "worker" to read the topic or the group."""
        rule = (kind, self.topic, ResourcePatternType.LITERAL, "User:worker", "*", AclOperation.READ)
        rule = (*rule, AclPermissionType.ALLOW)
        change = self.admin.create_acls if allowed else self.admin.delete_acls
        (done,) = change([(AclBinding if allowed else AclBindingFilter)(*rule)]).values()
        done.result(PATIENCE)
        self.wait(lambda: bool(self.admin.describe_acls(AclBindingFilter(*rule)).result(PATIENCE)) == allowed)

    def launch_command(self, name, address=None, **config):
        command = ["-m", "streamfeat", "worker", "terms", "--label", "label", "--checkpoint-interval", "0.2"]
        place = ["--broker", address or self.broker.address, "--topic", self.topic, "--group", self.topic]
        settings = [f"--config={setting}={value}" for setting, value in config.items()]
        return self.launch(name, *command, *place, "--state", self.state, *settings)

    def failure(self, name):
        """The last line of a worker that is about to fail."""
        assert self.workers[name].wait(PATIENCE) == 1
        del self.workers[name]
        assert "Traceback" not in self.log(name)
        return self.log(name).splitlines()[-1]

    def send(self, values):
        for position, value in enumerate(values):
            raw = json.dumps(value) if isinstance(value, dict) else value
            self.producer.produce(self.topic, raw, partition=position % 4)
            self.ends[position % 4] += 1
        assert self.producer.flush(PATIENCE) == 0

    def launch(self, name, *arguments):
        arguments = arguments or (
            "-c",
            WORKER,
            self.broker.address,
            self.topic,
            self.state,
            self.folder / name,
        )
        with open(self.folder / f"{name}.log", "a") as log:
            self.workers[name] = subprocess.Popen([sys.executable, *arguments], stderr=log)
        return self.workers[name]

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (answer := condition()):
            failed = any((worker.poll() or 0) > 0 for worker in self.workers.values())
            assert not failed and time.monotonic() < deadline, "\n".join(map(self.log, self.workers))
            time.sleep(0.1)
        return answer

    def wait_for_owners(self, **shares):
        def owners():
            group = self.admin.describe_consumer_groups([self.topic])[self.topic]
            members = [] if group.exception() else group.result().members
            return {member.client_id: len(member.assignment.topic_partitions) for member in members}

        self.wait(lambda: owners() == shares)

    def saved(self):
        return (
            [part.offset for part in kafka.progress(self.state)]
            if (self.state / "layout.json").exists()
            else []
        )

    def committed(self):
        parts = [TopicPartition(self.topic, number) for number in range(4)]

        def offsets():
            with closing(Consumer(self.broker.config | {"group.id": self.topic})) as consumer:
                try:
                    return [part.offset for part in consumer.committed(parts, PATIENCE)]
                except KafkaException as error:
                    if error.args[0].code() not in NO_COORDINATOR_YET:
                        raise
                    return None

        return self.wait(offsets)

    def settle(self):
        self.wait(lambda: self.saved() == self.committed() == self.ends)

    def stop(self, *names):
        for name in names:
            self.workers[name].terminate()
        for name in names:
            assert self.workers[name].wait(PATIENCE) == 0, self.log(name)

    def run_here(self, **arguments):
        usual = {
            "broker": self.broker.address,
            "topic": self.topic,
            "group": self.topic,
            "directory": self.state,
        }
        kafka.run(selector(), label="label", **usual | arguments)


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    started = Broker(tmp_path_factory.mktemp("broker"))
    yield started
    started.control("stop")


@pytest.fixture
def live(broker, tmp_path):
    deployment = Deployment(broker, tmp_path)
    yield deployment
    for worker in deployment.workers.values():
        worker.kill()
        worker.wait()


@pytest.fixture
def pair(live):
    """Two workers that own two partitions each and have committed the first 2,000 rows."""
    live.send(ROWS[:2000])
    live.launch("a")
    live.launch("b")
    live.wait_for_owners(a=2, b=2)
    live.settle()
    return live


# This comes first, so that its worker also meets a broker that has no group coordinator yet.
def test_start_leaves_out_what_the_backfill_holds(live):
    live.send(ROWS[:1000])
    selector(ROWS[:400]).save(live.folder / "backfill.sf")
    code = """
import sys, streamfeat
from streamfeat.engines import kafka
broker, topic, directory, backfill = sys.argv[1:]
kafka.run(streamfeat.load(backfill), broker=broker, topic=topic, directory=directory, group=topic,
          label="label", checkpoint_interval=0.2, start=dict.fromkeys(range(4), 100))
"""
    live.launch("a", "-c", code, live.broker.address, live.topic, live.state, live.folder / "backfill.sf")
    live.settle()
    live.stop("a")
    assert_holds(kafka.read(live.state), ROWS[:1000])


@pytest.mark.parametrize("moment", ["before", "after"])
def test_kill_around_a_save_then_a_rebalance(pair, moment):
    (pair.folder / "a").write_text(f"kill {moment} save")
    pair.workers["b"].send_signal(signal.SIGSTOP)  # so that nobody takes over before the offsets are compared
    pair.send(ROWS[2000:4000])
    assert pair.workers["a"].wait(PATIENCE) == -signal.SIGKILL
    assert pair.committed() == [500] * 4
    assert (pair.saved() != [500] * 4) == (moment == "after")
    pair.workers["b"].send_signal(signal.SIGCONT)
    pair.settle()
    assert_holds(kafka.read(pair.state), ROWS[:4000])

    pair.launch("c")
    for first in range(4000, 6000, 40):  # messages keep coming while the group changes
        pair.send(ROWS[first : first + 40])
        time.sleep(0.05)
    pair.wait_for_owners(b=2, c=2)
    pair.stop("b")
    pair.settle()
    pair.stop("c")
    assert_holds(kafka.read(pair.state), ROWS)


def test_a_worker_that_lost_its_partitions_damages_nothing_and_rejoins(pair):
    (pair.folder / "a").write_text("freeze before save")
    pair.send(ROWS[2000:3000])
    pair.wait(lambda: not (pair.folder / "a").exists())
    pair.wait_for_owners(b=4)
    pair.send(ROWS[3000:4000])
    pair.settle()

    pair.workers["a"].send_signal(signal.SIGCONT)  # it now saves what it had learned long ago
    pair.wait_for_owners(a=2, b=2)
    assert "left the consumer group" in pair.log("a")
    assert_holds(kafka.read(pair.state), ROWS[:4000])
    pair.send(ROWS[4000:])
    pair.settle()
    pair.stop("a", "b")
    assert_holds(kafka.read(pair.state), ROWS)


def test_a_broker_restart_between_save_and_commit(pair):
    (pair.folder / "a").write_text("freeze before save")
    pair.send(ROWS[2000:4000])
    pair.wait(lambda: not (pair.folder / "a").exists())
    pair.broker.control("stop")
    pair.workers["a"].send_signal(signal.SIGCONT)
    assert pair.broker.control("start") == pair.broker.address
    pair.send(ROWS[4000:])
    pair.wait_for_owners(a=2, b=2)
    pair.settle()
    pair.stop("a", "b")
    assert_holds(kafka.read(pair.state), ROWS)


def test_the_worker_command_reports_malformed_messages_and_goes_on(live):
    malformed = [b"{broken", None, b"\xff\xfe\xfd", b'{"text": "no label"}']
    live.send([*malformed, *ROWS[:400], *malformed])
    worker = live.launch_command("a")
    live.settle()
    worker.send_signal(signal.SIGHUP)
    assert worker.wait(PATIENCE) == 0
    assert [part.n_malformed for part in kafka.progress(live.state)] == [2] * 4
    assert "first at offset 0: ValueError: the record has no field 'label'" in live.log("a")
    assert_holds(kafka.read(live.state), ROWS[:400])

    show = [sys.executable, "-m", "streamfeat", "show", live.state, "-k", "5", "--format", "json"]
    shown = subprocess.run(show, capture_output=True, text=True, check=True)
    assert [row["feature"] for row in json.loads(shown.stdout)] == list(dict(selector(ROWS[:400]).top_k(5)))
    assert "8 malformed" in shown.stderr

    with pytest.raises(ValueError, match=r"up to offset 102, but .* only up to 0; use a new group"):
        live.run_here(directory=live.folder / "emptied")


def test_a_topic_or_option_that_does_not_fit_is_refused(live):
    with pytest.raises(ValueError, match="no topic 'absent'"):
        live.run_here(topic="absent")
    with pytest.raises(ValueError, match="start names partition 4"):
        live.run_here(start={4: 0})
    with pytest.raises(ValueError, match=r"refuses config.*sesion"):
        live.run_here(config={"sesion.timeout.ms": 5000})
    assert not live.state.exists()
    live.send(ROWS[:4])
    sink = kafka.Sink(selector(), live.state, label="label")
    sink.add(ROWS[0], None, 0, [], live.topic, 0, 99)
    sink.flush()
    with pytest.raises(ValueError, match=r"ends at offset 1, but .* carries on from 100"):
        live.run_here()


@pytest.mark.parametrize("n_new", [40, 800], ids=["shorter", "longer"])
def test_a_topic_that_is_created_anew_stops_a_running_worker(live, n_new):
    live.send(ROWS[:400])
    worker = live.launch_command("a")
    live.settle()
    worker.send_signal(signal.SIGSTOP)  # so that it sees the new topic only when that is filled
    live.delete_topic()
    live.create_topic()
    live.send(ROWS[-n_new:])
    worker.send_signal(signal.SIGCONT)
    assert "created anew" in live.failure("a")
    with pytest.raises(ValueError, match="created anew"):
        live.run_here()
    assert_holds(kafka.read(live.state), ROWS[:400])


def test_a_worker_needs_tls_a_password_and_two_permissions_and_ends_when_it_loses_one(live, monkeypatch):
    address, plain = live.broker.secure_address, live.broker.plain
    with monkeypatch.context() as patch:
        patch.setattr("streamfeat.engines.kafka._worker._TIMEOUT", 3.0)
        with pytest.raises(PermissionError, match=r"Invalid username or password.*SASL settings"):
            live.run_here(broker=address, config=plain | {"sasl.password": "wrong"})
        untrusting = {name: value for name, value in plain.items() if name != "ssl.ca.location"}
        with pytest.raises(PermissionError, match=r"certificate verify failed.*TLS settings"):
            live.run_here(broker=address, config=untrusting)
    with pytest.raises(PermissionError, match="needs Read on the topic"):
        live.run_here(broker=address, config=plain)
    live.let_read(ResourceType.TOPIC)
    with pytest.raises(PermissionError, match="needs Read on the consumer group"):
        live.run_here(broker=address, config=plain)
    live.let_read(ResourceType.GROUP)

    live.send(ROWS[:400])
    live.launch_command("a", address, **plain, **{"max.poll.interval.ms": 600_000})
    live.settle()
    assert live.log("a") == ""
    live.let_read(ResourceType.GROUP, allowed=False)
    live.send(ROWS[400:404])
    assert "needs Read on the consumer group" in live.failure("a")


def test_a_worker_takes_its_token_from_oauth_cb(live):
    code = """
import base64, json, sys, time, streamfeat
from streamfeat.engines import kafka
broker, topic, directory, tls = sys.argv[1:]

def token(_):
    expiry = time.time() + 600
    parts = (json.dumps(part).encode() for part in ({"alg": "none"}, {"sub": "worker", "exp": expiry}))
    return "".join(base64.urlsafe_b64encode(part).decode().rstrip("=") + "." for part in parts), expiry

config = json.loads(tls) | {"sasl.mechanism": "OAUTHBEARER", "oauth_cb": token}
kafka.run(streamfeat.TermSelector(on="text"), broker=broker, topic=topic, directory=directory, group=topic,
          label="label", checkpoint_interval=0.2, config=config)
"""
    live.let_read(ResourceType.TOPIC)
    live.let_read(ResourceType.GROUP)
    live.send(ROWS[:400])
    tls = json.dumps(live.broker.tls)
    live.launch("a", "-c", code, live.broker.secure_address, live.topic, live.state, tls)
    live.settle()
    live.stop("a")
    assert_holds(kafka.read(live.state), ROWS[:400])


def test_a_session_timeout_that_the_broker_refuses_is_not_tried_again(live):
    with pytest.raises(ValueError, match="Invalid session timeout"):
        live.run_here(config={"session.timeout.ms": 500, "heartbeat.interval.ms": 100})


def test_a_silent_broker_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("streamfeat.engines.kafka._worker._TIMEOUT", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=address):
            kafka.run(selector(), broker=address, topic="mail", directory=tmp_path, label="label")


def test_the_warm_start_example_counts_its_backfill_once(broker):
    command = [sys.executable, ROOT / "examples" / "warm_start.py", broker.address]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=2 * PATIENCE)
    headings = [line for line in result.stdout.splitlines() if line.endswith("tickets")]
    assert headings == [
        "After the backfill: 8,000 tickets",
        "After the first shift: 11,000 tickets",
        "After a restart: 14,000 tickets",
    ]
    before, after = result.stdout.split(headings[2])
    assert "outage" in after and "outage" not in before
