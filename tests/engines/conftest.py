import os

import pytest
from quix import needs_quix


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    needs_quix()
    if os.environ.get("STREAMFEAT_TEST_KAFKA") != "1":
        pytest.skip("starts a Kafka broker, which needs Java and Maven; set STREAMFEAT_TEST_KAFKA=1 to run")
    from kafka_deployment import Broker

    started = Broker(tmp_path_factory.mktemp("broker"))
    yield started
    started.control("stop")


@pytest.fixture
def live(broker, tmp_path):
    from kafka_deployment import Deployment

    deployment = Deployment(broker, tmp_path)
    yield deployment
    for worker in deployment.workers.values():
        worker.kill()
        worker.wait()
