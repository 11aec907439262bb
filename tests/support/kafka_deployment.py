"""A real broker, and a topic's workers. Every step waits for a condition, never for a length of time."""

import itertools
import json
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    AdminClient,
    NewTopic,
    ResourcePatternType,
)
from engine_data import selector

from streamfeat.engines import kafka

ROOT = Path(__file__).parents[2]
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
        settings = [f"--config={setting}={value}" for setting, value in config.items()]
        arguments = ["terms", "--label", "label", "--group", self.topic, *settings]
        return self.launch_worker(name, *arguments, address=address)

    def launch_worker(self, name, *arguments, address=None, state=None):
        place = ["--broker", address or self.broker.address, "--topic", self.topic]
        saving = ["--state", state or self.state, "--checkpoint-interval", "0.2"]
        return self.launch(name, "-m", "streamfeat", "worker", *arguments, *place, *saving)

    def failure(self, name):
        """The last line of a worker that is about to fail."""
        assert self.workers[name].wait(PATIENCE) == 1
        del self.workers[name]
        assert "Traceback" not in self.log(name)
        return self.log(name).splitlines()[-1]

    def send(self, values, partitions=range(4)):
        for partition, value in zip(itertools.cycle(partitions), values):
            raw = json.dumps(value) if isinstance(value, dict) else value
            self.producer.produce(self.topic, raw, partition=partition)
            self.ends[partition] += 1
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

    def owners(self):
        group = self.admin.describe_consumer_groups([self.topic])[self.topic]
        members = [] if group.exception() else group.result().members
        return {member.client_id: len(member.assignment.topic_partitions) for member in members}

    def wait_for_owners(self, **shares):
        self.wait(lambda: self.owners() == shares)

    def progress(self, state=None):
        state = state or self.state
        return kafka.progress(state) if (state / "layout.json").exists() else []

    def saved(self, state=None):
        return [part.offset for part in self.progress(state)]

    def wait_until_saved(self, state=None):
        self.wait(lambda: self.saved(state) == self.ends)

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
