import subprocess

import pytest
from cli_support import COMMAND


@pytest.fixture
def started():
    processes = []

    def start(*arguments, **streams):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        processes.append(subprocess.Popen([*COMMAND, *map(str, arguments)], bufsize=0, **pipes | streams))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()
