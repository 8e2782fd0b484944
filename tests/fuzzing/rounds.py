"""Many changed files for one target: by a seed alone, or guided by atheris. Each needs a process of its own."""

import hashlib
import json
import os
import random
import sys
import tempfile
import time
import traceback
from pathlib import Path

import numpy as np

from fuzzing.judging import Finding
from fuzzing.mutations import Mutator
from fuzzing.targets import TARGETS


class Round:
    """It goes on after a finding, and keeps the files of the first of each kind in a folder under `kept`."""

    def __init__(self, name, judge, kept):
        self.name, self.target, self.judge, self.kept = name, TARGETS[name], judge, Path(kept)
        self.executions, self.loaded, self.findings = 0, 0, {}
        with tempfile.TemporaryDirectory() as scratch:
            self.samples = list(self.target.samples(Path(scratch).resolve()))
        self.sound = list(self.samples)  # some of the files that loaded
        for files in self.samples:
            assert (refusal := judge.verdict(self.target, files)) is None, refusal

    def mutated(self, files, seed):
        with np.errstate(all="ignore"):
            return Mutator(random.Random(seed), self.judge.paths).files(files)

    def attempt(self, files):
        self.executions += 1
        try:
            if self.judge.verdict(self.target, files) is None:
                self.loaded += 1
                self.sound[len(self.samples) :] = [files, *self.sound[len(self.samples) :][: len(self.samples)]]
        except Finding as finding:
            if str(finding) not in self.findings:
                self._keep(finding, files)

    def report(self):
        return json.dumps({key: vars(self)[key] for key in ("name", "executions", "loaded", "findings")})

    def _keep(self, finding, files):
        folder = self.kept / f"{self.name}-{hashlib.sha256(str(finding).encode()).hexdigest()[:8]}"
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        self.findings[str(finding)] = str(folder)
        Path(f"{folder}.log").write_text("".join(traceback.format_exception(finding)), "utf-8", "backslashreplace")


def seeded(round, count):
    for seed in range(count):
        files = round.samples[seed % len(round.samples)]
        for change in range(1 + seed % 5 // 2):
            files = round.mutated(files, f"{seed} {change}")
        round.attempt(files)
    print(round.report(), flush=True)


def guided(round, seconds, corpus):
    """libFuzzer keeps whatever reaches new code, and builds on it. It ends the process by itself."""
    import atheris

    def mutate(packed, most, seed):
        # Most of what it keeps is refused early, and would leave the code behind the checks untried.
        files = _unpacked(packed) if seed % 2 else None
        changed = _packed(round.mutated(files or random.Random(seed).choice(round.sound), seed + 1))
        return changed if len(changed) <= most else packed

    def attempt(packed):
        if files := _unpacked(packed):
            round.attempt(files)
        if time.process_time() > end:
            print(round.report(), flush=True)
            os._exit(0)  # libFuzzer would take SystemExit for a crash, and keep a file for it

    corpus.mkdir()
    for number, files in enumerate(round.samples):
        (corpus / str(number)).write_bytes(_packed(files))
    options = ["-max_len=400000", "-len_control=0", "-mutate_depth=2", "-verbosity=0", "-timeout=300"]
    atheris.Setup(
        [sys.argv[0], str(corpus), f"-artifact_prefix={round.kept}/", *options], attempt, custom_mutator=mutate
    )
    end = time.process_time() + seconds
    atheris.Fuzz()


def _packed(files):
    return json.dumps({name: content.hex() for name, content in files.items()}).encode()


def _unpacked(packed):
    return {name: bytes.fromhex(text) for name, text in json.loads(packed or "{}").items()}
