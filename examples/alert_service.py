"""From a producer of log lines, through two workers, to alerts on a topic.

    python examples/alert_service.py HOST:PORT

It needs the extra `kafka`, and a broker, on which it creates two topics and deletes them again.
`.ci/kafka start DIR` starts a broker and prints its address. The log is made up: in the last three hours,
billing's database refused connections for ten minutes, and later the login service fell silent.
"""

import argparse
import contextlib
import datetime as dt
import json
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from confluent_kafka import Consumer, Producer
from confluent_kafka.admin import AdminClient, NewTopic

USUAL = {"billing": "invoice sent", "login": "session opened", "search": "query answered"}
HOUR = 3600


def log():
    """Each service and its line of syslog, one every two seconds."""
    start = time.time() - 3 * HOUR
    for second in range(0, 3 * HOUR, 2):
        stamp = dt.datetime.fromtimestamp(start + second, dt.UTC).isoformat(timespec="seconds")
        for service, message in USUAL.items():
            if service == "billing" and HOUR <= second < HOUR + 600:
                message = "database connection refused"
            if service != "login" or second < 2.5 * HOUR:
                yield service, f"{stamp} web1 {service}[17]: {message}"


@contextlib.contextmanager
def running(*arguments):
    """A streamfeat command, for as long as the block lasts. A real one would run for good."""
    with subprocess.Popen([sys.executable, "-m", "streamfeat", *map(str, arguments)]) as process:
        try:
            yield process
        finally:
            process.terminate()


def check(processes):
    if any(process.poll() is not None for process in processes):
        raise SystemExit("a command has failed")


def serve(broker, logs, alerts, folder, consumer):
    worker = ["worker", "alerts", "--broker", broker, "--topic", logs, "--state", folder / "counts"]
    worker += ["--input-format", "syslog", "--by", "service", "--checkpoint-interval", 1]
    show = ["show", folder / "counts", "--every", "1s", "--state", folder / "sent.state"]
    show += ["--broker", broker, "--to-topic", alerts]
    with contextlib.ExitStack() as stack:
        processes = [stack.enter_context(running(*worker)) for _ in range(2)]
        while not (folder / "counts" / "partitions").exists():
            check(processes)
            time.sleep(0.1)
        processes.append(stack.enter_context(running(*show)))
        consumer.subscribe([alerts])
        alert = {}
        while alert.get("kind") != "silence":
            check(processes)
            if (message := consumer.poll(0.2)) is not None and message.error() is None:
                alert = json.loads(message.value())
                print(alert["event"], alert["kind"], alert["key"], *alert["terms"])


def main():
    parser = argparse.ArgumentParser(description="From log lines on one topic to alerts on another.")
    parser.add_argument("broker", metavar="HOST:PORT")
    broker = parser.parse_args().broker
    connection = {"bootstrap.servers": broker, "enable.metrics.push": False}
    logs, alerts = (f"{name}-{secrets.token_hex(4)}" for name in ("logs", "alerts"))

    admin = AdminClient(connection)
    producer = Producer(connection | {"enable.idempotence": True})  # or a retry could reorder the lines
    for created in admin.create_topics([NewTopic(logs, 4), NewTopic(alerts, 1)]).values():
        created.result()
    try:
        for service, line in log():
            producer.produce(logs, line, key=service)
        producer.flush()
        consumer = Consumer(connection | {"group.id": alerts, "auto.offset.reset": "earliest"})
        with contextlib.closing(consumer), tempfile.TemporaryDirectory() as folder:
            serve(broker, logs, alerts, Path(folder), consumer)
    finally:
        for deleted in admin.delete_topics([logs, alerts]).values():
            deleted.result()


if __name__ == "__main__":
    main()
