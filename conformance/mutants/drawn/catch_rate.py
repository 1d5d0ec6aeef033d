"""Measures how many seed-drawn mutants `flipfold conform` catches. README.md has the method."""

from __future__ import annotations

import argparse
import itertools
import json
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DECLARATIONS = ("narrow", "library")
# So many draws in a row with no witness mean that replaying does not work at all.
MOST_WITHOUT_WITNESS = 25

Draw = dict[str, Any]


@dataclass
class Programs:
    flipfold: str
    mutant: list[str]

    def describe(self, seed: int) -> Draw:
        command = [*self.mutant, str(seed), "describe"]
        draw: Draw = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        return draw

    def run(self, words: list[str], draw: Draw, *mode: str) -> subprocess.CompletedProcess[str]:
        target = "exec:" + shlex.join([*self.mutant, str(draw["seed"]), *mode])
        limit = ["--case-timeout", "2"] if draw["hangs"] and "twin" not in mode else []
        command = [self.flipfold, *words, "--target", target, *limit]
        return subprocess.run(command, capture_output=True, errors="replace", check=False)

    def witness(self, draw: Draw, declaration: str) -> list[str] | None:
        """The arguments of a replay that fails the mutant and passes its twin."""
        for candidate in draw["witnesses"]:
            words = ["replay", candidate["case"]]
            for line in candidate["after"]:
                words += ["--after", line]
            if (
                self.run(words, draw, declaration).returncode == 1
                and self.run(words, draw, declaration, "twin").returncode == 0
            ):
                return words
        return None

    def conform(self, draw: Draw, *mode: str) -> subprocess.CompletedProcess[str]:
        words = ["conform", "--seed", str(draw["seed"]), "--fail-fast"]
        if "library" in mode:
            words += ["--op", draw["op"], "--type", draw["type"]]
        return self.run(words, draw, *mode)


def report(draw: Draw, declaration: str, outcome: str, start: float) -> None:
    print(
        f"{draw['seed']:>6} {declaration:<7} {draw['class']:<18} {draw['op']:<9} {draw['type']:<5}",
        f"{draw['path']:<7} {draw['threshold']:>8} {outcome:<7} {time.monotonic() - start:5.1f} s",
        flush=True,
    )


def try_mutants(programs: Programs, first: int, draws: int) -> tuple[list[bool], int]:
    """Whether each draw with a witness was caught, and how many had none."""
    caught: list[bool] = []
    unwitnessed = in_a_row = 0
    seeds = itertools.count(first)
    while len(caught) < draws:
        draw = programs.describe(next(seeds))
        declaration = DECLARATIONS[len(caught) % 2]
        witness = programs.witness(draw, declaration)
        if witness is None:
            unwitnessed += 1
            in_a_row += 1
            if in_a_row == MOST_WITHOUT_WITNESS:
                raise RuntimeError(f"{in_a_row} draws in a row have no witness")
            continue
        in_a_row = 0
        start = time.monotonic()
        done = programs.conform(draw, declaration)
        caught.append(done.returncode == 1)
        report(draw, declaration, "caught" if caught[-1] else "ESCAPED", start)
        if not caught[-1]:
            print(f"       {draw['fault']}; witness: flipfold {shlex.join(witness)}", flush=True)
        if done.returncode not in (0, 1):
            print(f"       exit status {done.returncode}: {done.stderr.strip()}", flush=True)
    return caught, unwitnessed


def try_twins(programs: Programs, first: int, twins: int) -> int:
    """How many did not pass."""
    accused = 0
    for seed in range(first, first + twins):
        draw = programs.describe(seed)
        start = time.monotonic()
        done = programs.conform(draw, "narrow", "twin")
        report(draw, "twin", "passed" if done.returncode == 0 else "ACCUSED", start)
        if done.returncode != 0:
            accused += 1
            print(f"exit status {done.returncode}\n{done.stdout[-2000:]}{done.stderr}", flush=True)
    return accused


def rate(caught: list[bool]) -> float:
    return sum(caught) / len(caught) if caught else 1.0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flipfold", type=Path)
    parser.add_argument("drawn_mutant", type=Path)
    parser.add_argument("--classes", choices=("basic", "statistics"), default="basic")
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--draws", type=int, default=200, metavar="N")
    parser.add_argument("--twins", type=int, default=20, metavar="N")
    parser.add_argument("--least-rate", type=float, default=0.95, metavar="R", help="from 0 to 1")
    options = parser.parse_args()
    if min(options.first, options.draws, options.twins) < 0 or not 0 <= options.least_rate <= 1:
        parser.error("no number may be negative, and --least-rate is at most 1")
    mutant = [str(options.drawn_mutant.resolve()), "--classes", options.classes]
    programs = Programs(str(options.flipfold.resolve()), mutant)

    try:
        caught, unwitnessed = try_mutants(programs, options.first, options.draws)
        accused = try_twins(programs, options.first, options.twins)
    except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
        print(f"catch_rate.py: {error}", file=sys.stderr)
        return 2

    for name, part in [("overall", caught), ("narrow", caught[::2]), ("library", caught[1::2])]:
        if part:
            print(f"{name}: caught {sum(part)} of {len(part)} ({rate(part):.1%})")
    print(f"draws without a witness: {unwitnessed}")
    print(f"twins: {options.twins - accused} of {options.twins} passed")
    return 1 if rate(caught) < options.least_rate or accused else 0


if __name__ == "__main__":
    sys.exit(main())
