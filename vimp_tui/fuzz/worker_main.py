"""The entry point of a worker process of the fuzzer."""

from vimp_tui.fuzz.jobs import FuzzSpec, FuzzWorker
from vimp_tui.swarm.workers.worker_server import run_worker

if __name__ == "__main__":
    run_worker(FuzzSpec, FuzzWorker)
