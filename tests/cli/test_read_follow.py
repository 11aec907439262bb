"""`--follow` misses and repeats nothing, however a log is rotated and whenever the run is restarted."""

import gzip
import os
import shutil
import types

import pytest
from cli_support import posix
from read_support import batches, reopened

from streamfeat.cli._messages import Failure
from streamfeat.cli._read import follow
from streamfeat.cli._read.positions import Positions

pytestmark = posix


class Stopped(Exception):
    pass


class Log:
    def __init__(self, path, header=""):
        self.path, self.header, self.written, self.read = path, header, [], []
        self.positions, self.clock = Positions(), 1e9

    def write(self, n=3, path=None):
        path = path or self.path
        lines = [f"line{len(self.written) + i}" for i in range(n)]
        with path.open("a") as file:
            file.write(("" if file.tell() else self.header) + "".join(f"{line}\n" for line in lines))
        self.written += lines

    def older(self, number=1):
        return self.path.with_name(f"{self.path.name}.{number}")

    def rotate(self, how):
        """As logrotate does, with all but the newest compressed."""
        for number in range(9, 1, -1):
            if (path := self.older(f"{number}.gz")).exists():
                path.rename(self.older(f"{number + 1}.gz"))
        if self.older().exists():
            self.older("2.gz").write_bytes(gzip.compress(self.older().read_bytes()))
            shutil.copystat(self.older(), self.older("2.gz"))
            self.older().unlink()
        if how == "rename":
            self.path.rename(self.older())
        else:
            shutil.copy(self.path, self.older())
        self.path.write_text("")
        self.clock += 1
        os.utime(self.older(), (self.clock, self.clock))

    def follow(self, *steps, **how):
        """One run. Each step is taken once the reader has been idle for a while."""
        script = [action for step in (*steps, self.stop) for action in (int, int, int, step)]
        self.positions = self.positions and reopened(self.positions)
        text = "text" if self.header else None
        with pytest.MonkeyPatch.context() as patch, pytest.raises(Stopped):
            patch.setattr(follow, "time", types.SimpleNamespace(sleep=lambda _: script.pop(0)()))
            for batch in batches(self.path, text, positions=self.positions, follow=True, **how):
                assert not batch.bad
                self.read += batch.columns["text"]
                if self.positions:
                    self.positions.advance(batch)

    def stop(self):
        raise Stopped


@pytest.fixture(params=["app.log", "app.csv"])
def log(request, tmp_path):
    log = Log(tmp_path / request.param, "text\n" if request.param.endswith("csv") else "")
    log.write()
    return log


@pytest.mark.parametrize("how", ["rename", "truncate"])
@pytest.mark.parametrize("times", [1, 3])
@pytest.mark.parametrize("when", ["running", "running without a state", "stopped"])
def test_lines_written_around_a_rotation(log, how, times, when):
    def rotate():
        for _ in range(times):
            log.write()
            log.rotate(how)
            log.write(10)  # so that the new file is no shorter than the old

    if when == "stopped":
        for _ in range(2):
            log.follow(log.write)
            rotate()
        log.follow()
    else:
        log.positions = log.positions if when == "running" else None
        log.follow(log.write, rotate, log.write, rotate)
    assert log.read == log.written
    if log.positions:
        log.follow()
        assert log.read == log.written


def test_a_writer_may_go_on_with_the_renamed_file(log):
    log.follow(lambda: log.rotate("rename"), lambda: log.write(path=log.older()), log.write)
    assert log.read == log.written


def test_a_rotated_file_that_is_being_compressed_is_read_once(log):
    log.follow()
    log.write()
    log.rotate("rename")
    log.older("1.gz").write_bytes(gzip.compress(log.older().read_bytes())[:20])
    log.follow(log.write)
    assert log.read == log.written


def test_the_file_may_be_absent_for_a_while(log):
    log.follow(log.path.unlink, int, log.write)
    assert log.read == log.written


def test_what_was_rotated_before_the_first_run_is_not_read(log):
    log.rotate("rename")
    log.write()
    log.follow()
    log.follow(log.write)
    assert log.read == log.written[3:]


def test_a_backup_beside_the_log_is_no_rotation(log):
    log.follow()
    log.write()
    shutil.copy(log.path, log.older("bak"))
    log.follow(log.write)
    assert log.read == log.written


def test_a_line_is_read_only_when_it_is_whole(log):
    def add(text):
        with log.path.open("a") as file:
            file.write(text)

    log.follow(lambda: add("wh"))
    log.follow(lambda: add("ea"), lambda: add("t\n"))
    assert log.read == [*log.written, "wheat"]


def test_a_log_that_starts_each_time_with_the_same_line(tmp_path):
    log = Log(tmp_path / "app.log")
    log.path.write_text("started\n")
    log.follow(lambda: log.rotate("truncate"), lambda: log.path.write_text("started\nready\n"))
    assert log.read == ["started", "started", "ready"]


def test_a_folder_cannot_be_followed(tmp_path):
    with pytest.raises(Failure, match="is a folder"):
        next(batches(tmp_path, follow=True))
