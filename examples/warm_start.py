"""Backfill made-up support tickets on Dask, then carry on from those counts with two Kafka workers.

    python examples/warm_start.py HOST:PORT

It needs the extras `dask` and `kafka`, and a broker, on which it creates a topic of its own and deletes it
again. `.ci/kafka start DIR` starts a broker and prints its address.
"""

import argparse
import json
import multiprocessing
import random
import secrets
import tempfile
import time

import dask.bag
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic
from distributed import Client, LocalCluster

import streamfeat
import streamfeat.engines.dask
from streamfeat.engines import kafka

COMMON = ["please", "help", "account", "today", "again", "thanks"]
SUBJECTS = {
    "billing": ["invoice", "refund", "charge", "receipt", "card", "price"],
    "technical": ["crash", "login", "timeout", "error", "update", "slow"],
}


def tickets(n, seed, outage=False):
    rng = random.Random(seed)
    for _ in range(n):
        team = rng.choice(list(SUBJECTS))
        words = [*rng.sample(COMMON, 3), rng.choice(SUBJECTS[team])]
        if outage and team == "technical":
            words.append("outage")
        yield {"body": " ".join(words), "team": team}


def backfill():
    history = dask.bag.from_sequence(tickets(8_000, seed=0), npartitions=8)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster):
        return streamfeat.engines.dask.learn(streamfeat.TermSelector(on="body"), history, label="team")


def work(selector, broker, topic, directory):
    # The directory keeps the backfill once, though every worker brings it at every start.
    kafka.run(
        selector,
        broker=broker,
        topic=topic,
        directory=directory,
        label="team",
        checkpoint_interval=1,
    )


def shift(selector, broker, topic, directory, n_sent):
    """Run two workers until they have saved all that was sent. Real ones would run for good."""
    spawn = multiprocessing.get_context("spawn")
    workers = [spawn.Process(target=work, args=(selector, broker, topic, directory)) for _ in range(2)]
    for worker in workers:
        worker.start()
    try:
        while sum(partition.offset for partition in kafka.progress(directory)) < n_sent:
            if not all(worker.is_alive() for worker in workers):
                raise SystemExit("a worker has failed")
            time.sleep(0.2)
    finally:
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join()


def report(moment, selector):
    print(f"{moment}: {selector.n:,.0f} tickets")
    print(selector.top_k(3, label="technical"), end="\n\n")


def main():
    parser = argparse.ArgumentParser(description="Backfill on Dask, then carry on from Kafka.")
    parser.add_argument("broker", metavar="HOST:PORT")
    broker = parser.parse_args().broker
    connection = {"bootstrap.servers": broker, "enable.metrics.push": False}
    topic = f"tickets-{secrets.token_hex(4)}"

    selector = backfill()
    report("After the backfill", selector)

    admin, producer = AdminClient(connection), Producer(connection)
    admin.create_topics([NewTopic(topic, num_partitions=4)])[topic].result()
    try:
        with tempfile.TemporaryDirectory() as directory:
            kafka.Sink(selector, directory, label="team")  # sets the directory up, so it can be read at once
            for number, moment in enumerate(["After the first shift", "After a restart"], 1):
                for position, ticket in enumerate(tickets(3_000, seed=number, outage=number == 2)):
                    producer.produce(topic, json.dumps(ticket), partition=position % 4)
                producer.flush()
                shift(selector, broker, topic, directory, n_sent=3_000 * number)
                report(moment, kafka.read(directory))
    finally:
        admin.delete_topics([topic])[topic].result()


if __name__ == "__main__":
    main()
