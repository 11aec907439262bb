"""The options of a service."""

from __future__ import annotations

import argparse
from typing import Any, NamedTuple


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def add_metrics(group: Any) -> None:
    group.add_argument(
        "--metrics",
        type=_address,
        metavar="[HOST:]PORT",
        help="serve Prometheus metrics there (default host: 127.0.0.1)",
    )


def add_show(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("as a service, with --every")
    add = group.add_argument
    add("--to-topic", metavar="NAME", help="send the lines to this Kafka topic, and not to standard output")
    add("--broker", metavar="HOST:PORT", help="where that topic is")
    _add_config(group)
    add("--state", metavar="PATH", help="remember in this file which alerts have been written")
    add_metrics(group)


def add_worker(parser: argparse.ArgumentParser) -> Any:
    group = parser.add_argument_group("Kafka")
    add = group.add_argument
    add("--broker", required=True, metavar="HOST:PORT")
    add("--topic", required=True, metavar="NAME", help="the topic to learn")
    add("--state", required=True, metavar="DIR", help="the folder that all workers share")
    add("--group", metavar="NAME", help="the consumer group (default: one of the folder's own)")
    add("--start-from", metavar="STATE", help="a state file with the history before the topic")
    _add_config(group)
    add(
        "--input-format",
        choices=("jsonl", "lines", "syslog", "access", "logfmt"),
        help="what a message is (default: jsonl, a JSON object)",
    )
    add("--pattern", metavar="REGEX", help="read each message by this; its named groups are the columns")
    add_metrics(group)
    return group


def _add_config(group: Any) -> None:
    group.add_argument(
        "--config", action=_Config, default={}, metavar="NAME=VALUE", help="a librdkafka setting"
    )


class _Config(argparse.Action):
    """No error quotes a value, which may be a password."""

    def __call__(self, parser: Any, options: argparse.Namespace, text: Any, *_: Any) -> None:
        name, equals, value = text.partition("=")
        if not (name and equals):
            raise argparse.ArgumentError(self, "expected NAME=VALUE")
        if name in options.config:
            raise argparse.ArgumentError(self, f"{name} is given twice")
        options.config = options.config | {name: value}


def _address(text: str) -> Address:
    host, _, port = text.rpartition(":")
    if not (port.isdecimal() and len(port) <= 5 and 0 < int(port) < 2**16):
        raise argparse.ArgumentTypeError(f"expected a port, or HOST:PORT such as 0.0.0.0:9400, got {text!r}")
    return Address(host.strip("[]") or "127.0.0.1", int(port))
