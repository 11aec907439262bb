"""Kafka's clients, as the commands use them."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Callable, Iterator, Mapping

from .._messages import Failure, in_options, note, require
from .._view import output
from .._view.lines import Line


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextlib.contextmanager
def reported(purpose: str) -> Iterator[None]:
    """Put what the Kafka engine logs and raises in the command line's terms."""
    require("confluent_kafka", "kafka", purpose)
    handler = _Notes(logging.WARNING)
    logging.root.addHandler(handler)
    try:
        yield
    except (ValueError, TypeError) as error:
        raise Failure(in_options(error)) from None
    finally:
        logging.root.removeHandler(handler)


@contextlib.contextmanager
def sending(
    broker: str, topic: str, config: Mapping[str, str], is_over: Callable[[], bool]
) -> Iterator[Callable[[list[Line]], None]]:
    """A function that sends each line as a message, and returns once the broker has them all."""
    with reported("--to-topic"):
        from ...engines.kafka._publisher import Publisher

        publisher = Publisher(broker, topic, config, is_over)
        yield lambda lines: publisher.send((_key(line), output.as_json(line)) for line in lines)


def _key(line: Line) -> str:
    """Kafka keeps the order of the messages with one key: those of an incident, or of one key's ranking."""
    return str(line.get("id", line.get("key", "ranking")))
