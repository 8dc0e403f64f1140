"""Times several commands against each other on a machine whose speed keeps changing.

The commands take turns of a few milliseconds on one processor, so a neighbour that slows the
machine slows them all alike. A command's turn is as long as its share of the work, so that they
start and end together.
"""

import contextlib
import hashlib
import math
import os
import random
import select
import shlex
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping, Optional

# Of the quickest command: long beside refilling the caches, and short beside a neighbour's bursts.
TURN_SECONDS = 0.01


@dataclass
class Entrant:
    argv: list[str]  # {store} stands for a fresh path
    env: Mapping[str, str]
    expected: float = 1  # its CPU time, in any unit that the others share


@dataclass
class Result:
    cpu: float  # user and system seconds, children included
    digest: str  # of standard output


class Runner:
    """One command, which is stopped between its turns."""

    def __init__(self, entrant: Entrant, folder: Path) -> None:
        self.entrant, self.folder = entrant, folder
        self.argv = [word.replace("{store}", str(folder / "store.db")) for word in entrant.argv]
        self.child: Optional[subprocess.Popen[bytes]] = None
        self.pidfd = -1
        self.cpu = math.nan

    def resume(self) -> subprocess.Popen[bytes]:
        if self.child:
            os.killpg(self.child.pid, signal.SIGCONT)
            return self.child
        with open(self.folder / "out", "wb") as out, open(self.folder / "err", "wb") as err:
            self.child = subprocess.Popen(self.argv, env=self.entrant.env, stdin=subprocess.DEVNULL,
                                          stdout=out, stderr=err, start_new_session=True)
        self.pidfd = os.pidfd_open(self.child.pid)
        return self.child

    def take_turn(self, seconds: float) -> bool:
        """Returns whether it needs another. A failure ends the benchmark."""
        child = self.resume()
        select.select([self.pidfd], [], [], seconds)
        os.kill(child.pid, signal.SIGSTOP)  # alone, as it cannot stop before a vfork child execs
        _, status, usage = os.wait4(child.pid, os.WUNTRACED)
        if os.WIFSTOPPED(status):
            os.killpg(child.pid, signal.SIGSTOP)
            return True
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            sys.exit(f"{(self.folder / 'err').read_text(errors='replace')[-400:]}\n"
                     f"failed with status {child.returncode}: {shlex.join(self.argv)}")
        self.cpu = usage.ru_utime + usage.ru_stime
        return False

    def result(self) -> Result:
        return Result(self.cpu, hashlib.sha256((self.folder / "out").read_bytes()).hexdigest())

    def close(self) -> None:
        if not self.child:
            return
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.child.pid, signal.SIGKILL)
        self.child.wait()
        os.close(self.pidfd)


def race(entrants: list[Entrant]) -> list[Result]:
    with contextlib.ExitStack() as stack:
        allowed = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {max(allowed)})
        stack.callback(os.sched_setaffinity, 0, allowed)
        runners = []
        for entrant in entrants:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            runners.append(stack.enter_context(contextlib.closing(Runner(entrant, folder))))
        unit = TURN_SECONDS / min(entrant.expected for entrant in entrants)
        running = list(runners)
        while running:
            random.shuffle(running)  # so that none always finds the caches as another leaves them
            running = [each for each in running if each.take_turn(unit * each.entrant.expected)]
        results = [each.result() for each in runners]
    return results


def repeat(name: str, entrants: dict[str, Entrant], alike: list[str],
           runs: int) -> list[dict[str, float]]:
    """The CPU times of each race. Those of `alike` must all write what the first of them does."""
    races = []
    for _ in range(runs):
        results = dict(zip(entrants, race(list(entrants.values()))))
        for entrant in alike:
            if results[entrant].digest != results[alike[0]].digest:
                sys.exit(f"{name}: the output of '{entrant}' differs from that of '{alike[0]}'")
        races.append({entrant: result.cpu for entrant, result in results.items()})
        for entrant, result in results.items():
            entrants[entrant].expected = result.cpu
    return races
