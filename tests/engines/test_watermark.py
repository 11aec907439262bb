"""How far a topic is known to be learned. The machine's clock is near NOW."""

import math

from streamfeat.engines.kafka._progress import Heartbeat
from streamfeat.engines.kafka._watermark import watermark

NOW = 1_700_000_000


def partition(caught_up, *moves):
    return Heartbeat(alive=NOW, caught_up=caught_up, moves=moves)


def of(*heartbeats):
    return watermark(heartbeats, [heartbeat.clock for heartbeat in heartbeats])


def test_a_quiet_topic_goes_on_with_the_machine_and_keeps_its_delay():
    assert of(partition(NOW, (NOW - 60, NOW - 90)), partition(NOW + 5)) == NOW - 30 - 1


def test_a_partition_that_is_behind_holds_time_back():
    assert of(partition(NOW, (NOW, NOW)), partition(-math.inf, (NOW, NOW - 600))) == NOW - 600
    assert of(partition(NOW, (NOW, NOW)), partition(-math.inf)) == -math.inf


def test_an_empty_partition_vouches_for_what_the_others_had_reached_before():
    busy = partition(-math.inf, (NOW - 10, 1000), (NOW - 5, 2000), (NOW, 3000))
    assert of(busy, partition(NOW - 2)) == 2000
    assert of(busy, partition(NOW - 5)) == 1000


def test_no_time_passes_after_a_replay():
    assert of(partition(NOW, (NOW - 60, 1000)), partition(NOW, (NOW - 50, 900))) == 1000


def test_without_partitions_or_clocks_there_is_none():
    assert of() == of(partition(NOW)) == -math.inf
