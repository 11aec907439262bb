"""Reading a command's `--metrics` page."""

import socket
import urllib.request

from prometheus_client.parser import text_string_to_metric_families


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def scrape(port):
    """Each metric's value, or a dict of them by their labels' values, in the order of the labels' names."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"http://127.0.0.1:{port}/metrics", timeout=30) as response:
        families = list(text_string_to_metric_families(response.read().decode()))
    page = {}
    for sample in (sample for family in families for sample in family.samples):
        name, labels = (
            sample.name.removeprefix("streamfeat_"),
            tuple(v for _, v in sorted(sample.labels.items())),
        )
        if labels:
            assert labels not in page.setdefault(name, {})
            page[name][labels] = sample.value
        else:
            page[name] = sample.value
    return page
