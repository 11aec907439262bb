"""Workers against a real broker: each message counts once, whatever befalls them."""

import json
import shutil
import signal
import socket
import subprocess
import sys
import time

import pytest
from engine_data import assert_holds, records, selector
from quix import needs_quix

from streamfeat.engines import kafka

needs_quix()

from confluent_kafka.admin import ResourceType  # noqa: E402
from kafka_deployment import PATIENCE, ROOT  # noqa: E402

ROWS = records(6000)


@pytest.fixture
def pair(live):
    """Two workers that own two partitions each and have committed the first 2,000 rows."""
    live.send(ROWS[:2000])
    live.launch("a")
    live.launch("b")
    live.wait_for_owners(a=2, b=2)
    live.settle()
    return live


# This comes first, so that its workers meet a broker that has no group coordinator yet.
def test_twelve_workers_start_together_on_a_fresh_broker(live):
    code = """
import os, signal, sys, streamfeat
from streamfeat.engines.kafka import run
broker, topic, directory = sys.argv[1:]
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
children = []
for number in range(12):  # forked, so that they start within milliseconds of each other
    if not (child := os.fork()):
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
        config = {"client.id": str(number), "heartbeat.interval.ms": 200, "retry.backoff.ms": 5}
        run(streamfeat.TermSelector(on="text"), broker=broker, topic=topic, directory=directory, group=topic,
            label="label", checkpoint_interval=0.2, config=config)
        os._exit(0)
    children.append(child)
signal.sigwait([signal.SIGTERM])
for child in children:
    os.kill(child, signal.SIGTERM)
sys.exit(any([os.waitpid(child, 0)[1] for child in children]))
"""
    live.send(ROWS[:400])
    live.launch("all", "-c", code, live.broker.address, live.topic, live.state)
    try:
        live.wait(lambda: len(live.owners()) == 12)
        live.settle()
    finally:
        live.stop("all")
    assert_holds(kafka.read(live.state), ROWS[:400])


def test_jobs_with_default_options_each_get_the_whole_topic_and_so_does_a_copy(live):
    live.send(ROWS[:400])
    states = [live.folder / name for name in "abc"]
    for state in states[:2]:
        live.launch_worker(state.name, "terms", "--label", "label", state=state)
    live.wait_until_saved(states[0])
    live.workers["a"].send_signal(signal.SIGSTOP)
    shutil.copytree(states[0], states[2])
    live.workers["a"].send_signal(signal.SIGCONT)
    live.launch_worker("c", "terms", "--label", "label", state=states[2])
    live.send(ROWS[400:800])
    for state in states:
        live.wait_until_saved(state)
        assert_holds(kafka.read(state), ROWS[:800])


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_released_directory_goes_on_under_a_group_of_its_own(live, version):
    """It holds 30 messages of each of two partitions of the topic "mail", and its window is 40 s."""
    shutil.copytree(ROOT / "tests" / "released" / version / "kafka", live.state)
    for number in range(2):
        (live.state / "partitions" / f"mail-{number}").rename(
            live.state / "partitions" / f"{live.topic}-{number}"
        )
    before = kafka.read(live.state)
    old, new = ({"body": word, "kind": "x", "at": 59} for word in ("replayed", "fresh"))
    live.send([old] * 60 + [new] * 10, partitions=[0, 1])
    code = """
import sys, streamfeat
from streamfeat.engines import kafka
broker, topic, directory = sys.argv[1:]
kafka.run(streamfeat.load(f"{directory}/base.sf"), broker=broker, topic=topic, directory=directory,
          label="kind", time="at", checkpoint_interval=0.2)
"""
    live.launch("a", "-c", code, live.broker.address, live.topic, live.state)
    live.wait_until_saved()
    after = kafka.read(live.state)
    assert (after.n, after.count("fresh", "x"), after.count("replayed", "x")) == (before.n + 10, 10, 0)


def test_a_group_in_config_is_used_and_may_hand_over_partitions_one_by_one(live):
    config = {"group.id": live.topic, "partition.assignment.strategy": "cooperative-sticky"}
    config |= {"heartbeat.interval.ms": 200}
    for name, rows, shares in (("a", ROWS[:400], {"a": 4}), ("b", ROWS[400:800], {"a": 2, "b": 2})):
        settings = [
            f"--config={setting}={value}" for setting, value in (config | {"client.id": name}).items()
        ]
        live.launch_worker(name, "terms", "--label", "label", *settings)
        live.wait_for_owners(**shares)
        live.send(rows)
        live.settle()
    assert_holds(kafka.read(live.state), ROWS[:800])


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
        patch.setattr("streamfeat.engines.kafka._broker.TIMEOUT", 3.0)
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
    monkeypatch.setattr("streamfeat.engines.kafka._broker.TIMEOUT", 0.5)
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


def test_the_sink_in_an_application_of_ones_own_counts_once_through_a_kill(live):
    code = """
import sys, streamfeat
from quixstreams import Application
from streamfeat.engines.kafka import Sink
broker, topic, directory = sys.argv[1:]
config = {"session.timeout.ms": 1000, "heartbeat.interval.ms": 200, "enable.metrics.push": False}
app = Application(broker, consumer_group=topic, auto_offset_reset="earliest", commit_interval=0.2,
    consumer_extra_config=config, producer_extra_config={"enable.metrics.push": False},
    state_dir=directory + "-quix")
sink = Sink(streamfeat.TermSelector(on="text"), directory, label="label")
app.dataframe(app.topic(topic, value_deserializer="bytes")).sink(sink)
app.run()
"""
    for name, rows in [("first", ROWS[:400]), ("second", ROWS[400:800])]:
        live.send(rows)
        live.launch(name, "-c", code, live.broker.address, live.topic, live.state)
        live.wait_until_saved(live.state)
        live.workers.pop(name).kill()
    assert_holds(kafka.read(live.state), ROWS[:800])
