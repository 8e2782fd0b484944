"""One side of one comparison, in a process of its own. For each line that it reads, it works that many seconds."""

import io
import json
import sys
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil


def layerloom_steps(case, weights, threads, **settings):
    from layerloom.core.training.trainer import Trainer

    project = replace(case.project, training=case.project.training.replace(threads=threads, **settings))
    with Trainer(project, case.data, weights) as trainer:
        while True:
            yield trainer.advance().samples


def layerloom_predictions(case, weights, threads):
    from layerloom.core import Model

    predictor, sample = Model(case.project, weights).predictor(), case.arrays()[0][0][0].astype(np.float32)
    while True:
        predictor(sample)
        yield 1


def onnxruntime_predictions(case, weights, threads):
    import onnxruntime
    import torch

    from benchmarks.peer_torch import Network

    sample, model = (case.arrays()[0][0][:1] / 255).astype(np.float32), io.BytesIO()
    network = torch.nn.Sequential(Network(case.analysis, weights), torch.nn.Softmax(1)).eval()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network, (torch.tensor(sample),), model, input_names=["x"], dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model.getvalue(), options, ["CPUExecutionProvider"])
    while True:
        session.run(None, {"x": sample})
        yield 1


def work_of(side, case, weights, threads):
    if side == "JAX":
        from benchmarks import peer_jax

        return peer_jax.steps(case, weights)
    if side in ("PyTorch", "torch.compile"):
        from benchmarks import peer_torch

        return peer_torch.steps(case, weights, threads, compiled=side == "torch.compile")
    if side == "augmented":
        amounts = dict.fromkeys(("shift", "crop", "brightness", "contrast", "noise"), 0.1)
        return layerloom_steps(case, weights, threads, flip="both", rotation=15, **amounts)
    sides = {"Layerloom": layerloom_steps, "predictor": layerloom_predictions, "onnxruntime": onnxruntime_predictions}
    return sides[side](case, weights, threads)


def peak_bytes():
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    if sys.platform == "linux":
        # `ru_maxrss` would start from the parent's size.
        status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
        return 1024 * int(status["VmHWM"].split()[0])
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def keep_to(cores):
    process = psutil.Process()
    if hasattr(process, "cpu_affinity"):
        process.cpu_affinity(process.cpu_affinity()[-cores:])


def main(side, name, threads):
    # JAX sizes its pool by the cores that it may use. A lone thread can start up anywhere, beside the other sides.
    if side == "JAX" or threads > 1:
        keep_to(threads)
    from benchmarks.cases import load_case
    from layerloom.core.weights import complete_weights

    case = load_case(name)
    work = work_of(side, case, complete_weights(case.analysis, {}, 0), threads)
    next(work)
    keep_to(threads)
    for line in sys.stdin:
        started, samples = time.perf_counter(), 0
        while (seconds := time.perf_counter() - started) < float(line) or not samples:
            samples += next(work)
        print(json.dumps({"rate": samples / seconds, "peak_bytes": peak_bytes()}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
