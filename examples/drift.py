"""Follow what angry customers write about, with three kinds of memory. The tickets are generated."""

import datetime as dt
import random

import streamfeat

TROUBLES = ["login", "login", "login", "refund", "refund", "shipping"]  # one a day
CHATTER = ["account", "order", "app", "price", "email", "login", "refund", "shipping"]

selectors = {
    "remember all": streamfeat.TermSelector(),
    "12-hour window": streamfeat.TermSelector(window=dt.timedelta(hours=12)),
    "decay and cap": streamfeat.TermSelector(half_life=dt.timedelta(hours=6), max_terms=200),
}
rng, start = random.Random(0), dt.datetime(2025, 3, 1)
print(" " * 6 + "".join(f"{name:>26}" for name in selectors))
for day, trouble in enumerate(TROUBLES):
    for minute in range(24 * 60):
        mood = "angry" if rng.random() < 0.3 else "calm"
        topic = trouble if mood == "angry" and rng.random() < 0.7 else rng.choice(CHATTER)
        written = start + dt.timedelta(days=day, minutes=minute - rng.expovariate(1 / 20))  # arrives late
        for selector in selectors.values():
            selector.learn_one(f"ticket{day}x{minute} about {topic}", mood, t=written)
    leaders = [f"{s.top_k(1, label='angry')[0].feature} ({s.n_terms:,} terms)" for s in selectors.values()]
    print(f"day {day + 1} " + "".join(f"{leader:>26}" for leader in leaders))
