"""What the package does to the interpreter that it lives in."""

import signal
import subprocess
import sys

import pytest

ENDLESS = {
    "compare": "tabrl.compare('taxi', steps=1e12, progress=True)",
    "solve": "tabrl.solve('gridworld:cols=2e5,gamma=1', method='value-iteration', progress=True)",
    "model": "tabrl.model(lambda s, a: [(1, s + 1, sum(range(10**5)))], actions=1, start=0, gamma=1, progress=True)",
    "estimate_model": "tabrl.estimate_model(tabrl.env('taxi'), steps=1e12, gamma=1, progress=True)",
    "rollout": "tabrl.rollout('forest', 'uniform', steps=1e7, gamma=0.9999, time_limit=1, progress=True)",
    "learner": "tabrl.compare('taxi', [Idle], steps=1e12, progress=True)",
}
IDLE = """
class Idle:
    def __init__(self, task, rng): self.q = task.policy
    def act(self, state): return 0
    def observe(self, *step): pass
    def estimate(self): return self.q
"""


def run(program: str) -> str:
    return subprocess.check_output([sys.executable, "-c", program], text=True, timeout=120)


def test_importing_needs_only_numpy_and_leaves_signals_alone() -> None:
    run("""
import signal, sys
handlers = [signal.getsignal(number) for number in signal.valid_signals()]
sys.modules.update(pandas=None, scipy=None, gymnasium=None)
import tabrl
assert round(tabrl.solve("gridworld").start_value, 6) == -1.9
assert handlers == [signal.getsignal(number) for number in signal.valid_signals()]
""")


def test_a_learner_may_call_tabrl() -> None:
    run(f"""import tabrl
{IDLE}
class Planner(Idle):
    def observe(self, *step):
        assert round(tabrl.solve("gridworld").start_value, 6) == -1.9
    def estimate(self):
        tabrl.solve("garnet:states=3000").q
        return self.q
    def __init__(self, task, rng):
        super().__init__(task, rng)
        tabrl.compare("gridworld", [Idle], seeds=1, steps=2, checkpoints=1)
tabrl.compare("gridworld", [Planner], seeds=9, steps=3, checkpoints=1)
""")


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the memory in use from /proc")
def test_threads_that_come_and_go_leave_no_memory_behind() -> None:
    run("""
import threading, tabrl
mdp = tabrl.model("gridworld")
def resident_after(threads):
    for _ in range(threads):
        thread = threading.Thread(target=tabrl.solve, args=[mdp])
        thread.start()
        thread.join()
    return int(open("/proc/self/status").read().split("VmRSS:")[1].split()[0])
before = resident_after(1000)
assert resident_after(4000) - before < 4000, "over 1 KB for each thread"
""")


def test_a_forked_process_can_solve() -> None:
    run("""
import os, tabrl
before = [tabrl.solve(name).start_value for name in ("gridworld", "car-rental")]
if os.fork() == 0:
    os._exit(before != [tabrl.solve(name).start_value for name in ("gridworld", "car-rental")])
assert os.wait()[1] == 0
""")


@pytest.mark.parametrize("work", ENDLESS)
def test_long_work_shows_progress_and_stops_on_ctrl_c(work: str) -> None:
    program = f"""
import signal, tabrl
signal.signal(signal.SIGINT, signal.default_int_handler)
{IDLE}
try:
    {ENDLESS[work]}
except KeyboardInterrupt:
    print(round(tabrl.solve("car-rental").gamma, 1))
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as process:
        try:
            assert process.stderr.read(1) == b"\r"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == b"0.9\n"
        finally:
            process.kill()
