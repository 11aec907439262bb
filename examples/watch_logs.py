"""Raise an alert when a service starts to log something unusual. The log is generated.

python examples/watch_logs.py           pipes an hour of it through `streamfeat trends`
python examples/watch_logs.py app.log   writes it there over a minute, for `tail -F` to follow
"""

import datetime as dt
import json
import random
import subprocess
import sys
import time

USUAL = {
    "shop": ["cart updated", "order placed", "search served from cache", "page rendered"],
    "login": ["session opened", "session closed", "password accepted", "token renewed"],
    "billing": ["invoice sent", "card charged", "refund issued", "page rendered"],
}
INCIDENTS = [  # the service, its minutes, and what it says
    ("billing", range(25, 31), "gateway timeout, retrying"),
    ("login", range(44, 48), "certificate expired"),
]
TRENDS = "trends - --text log.message --time time --by service --recent 5m --min-score 25 --groups"


def log():
    """An hour at two lines a second."""
    rng, start = random.Random(0), dt.datetime(2025, 3, 1, 9, tzinfo=dt.UTC)
    for tick in range(7200):
        now = start + dt.timedelta(seconds=(tick + 1) / 2)
        service = rng.choice(list(USUAL))
        message = rng.choice(USUAL[service])
        for failing, minutes, complaint in INCIDENTS:
            if service == failing and now.minute in minutes and rng.random() < 0.3:
                message = complaint
        yield json.dumps({"time": now.isoformat(), "service": service, "log": {"message": message}}) + "\n"


def write(path):
    with open(path, "a", buffering=1, encoding="utf-8") as file:
        for line in log():
            file.write(line)
            time.sleep(1 / 120)


def alert():
    command = [sys.executable, "-m", "streamfeat", *TRENDS.split(), "--every", "1m", "--changes"]
    done = subprocess.run(command, input="".join(log()), stdout=subprocess.PIPE, text=True, check=True)
    for change in map(json.loads, done.stdout.splitlines()):
        state = "ALERT" if change["event"] == "enter" else "over "
        print(change["time"][11:16], state, f"{change['key']}:", " ".join(change["feature"]))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        write(sys.argv[1])
    else:
        alert()
