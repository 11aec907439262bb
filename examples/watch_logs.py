"""Raise an alert when a service starts to log something unusual. The log is generated."""

import datetime as dt
import random

import streamfeat

USUAL = {
    "shop": ["cart updated", "order placed", "search served from cache", "page rendered"],
    "login": ["session opened", "session closed", "password accepted", "token renewed"],
    "billing": ["invoice sent", "card charged", "refund issued", "page rendered"],
}
FAULTS = [  # the service, its minutes, and what it says
    ("billing", range(25, 31), "gateway timeout, retrying"),
    ("login", range(54, 58), "certificate expired"),
]

alerts = streamfeat.Alerts(on="message", by="service")
rng, start = random.Random(0), dt.datetime(2025, 3, 1, 9, tzinfo=dt.UTC)
for tick in range(90 * 120):  # an hour and a half, at two lines a second
    service = rng.choice(list(USUAL))
    message = rng.choice(USUAL[service])
    for failing, minutes, complaint in FAULTS:
        if service == failing and tick // 120 in minutes and rng.random() < 0.3:
            message = complaint
    alerts.learn_one({"service": service, "message": message}, t=start + dt.timedelta(seconds=tick / 2))
    for alert in alerts.poll():
        state = "ALERT" if alert.event == "open" else "over "
        print(f"{alert.time:%H:%M} {state} {alert.key}:", *alert.terms)
