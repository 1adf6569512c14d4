"""Worker processes at their worst moments."""

import contextlib
import gc
import multiprocessing
import os
import signal

import psutil
import pytest

from jaxgene import Settings
from jaxgene.evolution.breeder import Breeder
from jaxgene.evolution.workers import WorkerLostError, Workers


def test_a_worker_that_dies_halfway_through_a_reply_is_lost_and_not_waited_for():
    def die_replying():
        from loky.backend.queues import SimpleQueue

        [replies] = [found for found in gc.get_objects() if type(found) is SimpleQueue]
        os.write(replies._writer.fileno(), (1000).to_bytes(4) + b"half")
        os.kill(os.getpid(), signal.SIGKILL)

    with contextlib.closing(Workers(2)) as workers:
        assert list(workers.map(pow, [(2, 3), (3, 2)])) == [8, 9]
        with pytest.raises(WorkerLostError):
            list(workers.map(die_replying, [()]))


def test_workers_are_deaf_to_the_trainers_signals_even_while_they_start():
    with contextlib.closing(Workers(2)) as workers:
        for pid in workers._pool._processes:
            os.kill(pid, signal.SIGINT)
            os.kill(pid, signal.SIGTERM)
        assert list(workers.map(abs, [(-1,)] * 8)) == [1] * 8
    assert not signal.pthread_sigmask(signal.SIG_BLOCK, [])


def count_founders():
    with contextlib.closing(Breeder(2)) as breeder:
        return len(breeder.founders(Settings(population=130, max_spheres=3)))


def test_a_daemon_which_may_start_no_process_breeds_by_itself():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(count_founders) == 130


def test_a_call_that_was_handed_to_a_lost_worker_is_made_all_the_same():
    breeder = Breeder(2)
    with contextlib.closing(breeder):
        breeder.founders(Settings(population=130, max_spheres=4))
        assert breeder.meanwhile(os.getpid)() != os.getpid()
        for worker in psutil.Process().children():
            if "LokyProcess" in " ".join(worker.cmdline()):
                worker.kill()
        assert breeder.meanwhile(os.getpid)() == os.getpid()
