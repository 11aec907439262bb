"""Write the made-up files that the manual's commands read into the current folder.

reviews.csv     1,000 reviews of a restaurant: review, stars
customers.csv   3,000 customers: id, plan, months, calls, bill, zip, churned
news.jsonl      two days of headlines, with a storm in the last hours: published, topic, body
app.log         two hours of three services as JSON lines, with two faults: time, service, level, message
access.log      an hour of a web server's combined log, in which one path fails
"""

import csv
import datetime as dt
import json
import random
from pathlib import Path

START = dt.datetime(2025, 3, 1, 9, tzinfo=dt.UTC)
DISHES = ["soup", "pizza", "salad", "ice cream", "fried rice", "apple pie", "curry", "bread"]
VERDICTS = {
    1: ["cold", "stale", "awful", "bland"],
    3: ["fine", "average", "bland", "fresh"],
    5: ["delicious", "fresh", "perfect", "fine"],
}
ASIDES = ["we came for lunch", "we sat outside", "it was busy", "we booked a table", "it was our first visit"]
HEADLINES = {
    "markets": (
        ["oil prices", "interest rates", "wheat futures", "bank shares"],
        ["rise", "fall", "recover"],
    ),
    "sport": (["home teams", "champions", "young strikers", "title holders"], ["win", "lose", "recover"]),
    "weather": (["light rain", "morning fog", "mild winds", "clear skies"], ["return", "linger", "spread"]),
}
CITIES = ["New York", "London", "Hong Kong", "Lagos", "Lima", "Paris", "Mumbai", "Oslo", "Cairo", "Sydney"]
MESSAGES = {
    "shop": ["cart updated", "order placed", "search served from cache", "page rendered"],
    "login": ["session opened", "session closed", "password accepted", "token renewed"],
    "billing": ["invoice sent", "card charged", "refund issued"],
}


def reviews(rng):
    for _ in range(1000):
        stars = rng.choice([1, 3, 5, 5])
        verdict = rng.choices(VERDICTS[stars], [4, 3, 2, 1])[0]
        yield {"review": f"The {rng.choice(DISHES)} was {verdict}, and {rng.choice(ASIDES)}.", "stars": stars}


def customers(rng):
    for number in range(1, 3001):
        plan, months, calls = (
            rng.choice(["monthly", "yearly", "family"]),
            rng.randint(1, 60),
            rng.randint(0, 6),
        )
        risk = 0.02 + 0.35 * (plan == "monthly") + 0.3 * (months < 12) + 0.1 * (calls > 4)
        yield {
            "id": f"C{number:04}",
            "plan": plan,
            "months": months,
            "calls": calls,
            "bill": round(rng.uniform(20, 90), 2),
            "zip": 10_000 + rng.randrange(40),
            "churned": "yes" if rng.random() < risk else "no",
        }


def news(rng):
    for minute in range(0, 48 * 60, 2):
        topic = rng.choice(list(HEADLINES))
        subjects, verbs = HEADLINES[topic]
        body = f"{rng.choice(subjects).capitalize()} {rng.choice(verbs)} in {rng.choice(CITIES)}"
        if minute >= 45 * 60 and rng.random() < 0.3:
            topic, body = "weather", f"Storm closes airport in {rng.choice(CITIES)}"
        yield {"published": (START + dt.timedelta(minutes=minute)).isoformat(), "topic": topic, "body": body}


def app_log(rng):
    """Billing's gateway fails from 09:40 to 09:50, and login is silent from 10:20 to 10:35."""
    for second in range(7200):
        service, level = rng.choice(list(MESSAGES)), "info"
        message = rng.choice(MESSAGES[service])
        if service == "billing" and 40 <= second / 60 < 50 and rng.random() < 0.5:
            level, message = "error", "gateway timeout, retrying"
        if not (service == "login" and 80 <= second / 60 < 95):
            time = (START + dt.timedelta(seconds=second)).isoformat()
            yield {"time": time, "service": service, "level": level, "message": message}


def access_log(rng):
    for second in range(0, 3600, 2):
        path = rng.choice(["/", "/search", "/cart", "/api/orders", "/help"])
        status = 503 if rng.random() < (0.4 if path == "/api/orders" else 0.005) else 200
        time = f"{START + dt.timedelta(seconds=second):%d/%b/%Y:%H:%M:%S %z}"
        request = f'"{rng.choice(["GET", "GET", "POST"])} {path} HTTP/1.1" {status} {rng.randint(200, 9000)}'
        yield f'192.0.2.{rng.randint(1, 30)} - - [{time}] {request} "-" "Mozilla/5.0"'


def write(folder):
    for name, table in [("reviews.csv", reviews), ("customers.csv", customers)]:
        rows = list(table(random.Random(0)))
        with open(folder / name, "w", newline="", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerows([rows[0], *(row.values() for row in rows)])
    for name, stream in [("news.jsonl", news), ("app.log", app_log), ("access.log", access_log)]:
        lines = (line if isinstance(line, str) else json.dumps(line) for line in stream(random.Random(0)))
        (folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")


if __name__ == "__main__":
    write(Path())
    print("wrote reviews.csv, customers.csv, news.jsonl, app.log and access.log")
