"""The published weights of ResNet-18. Nothing is fetched unless `fetch_weights` is called."""

import os
from dataclasses import replace
from pathlib import Path

from layerloom.core.data.downloads import downloads_home
from layerloom.core.data.fetching import Download, fetch_file

REPOSITORY = "timm/resnet18.a1_in1k"
RESNET18 = Download(
    "Pretrained ResNet-18",
    "Trained on ImageNet by the authors of timm, under the Apache 2.0 licence.",
    47,
    (f"https://huggingface.co/{REPOSITORY}/resolve/main/",),
    {"model.safetensors": "sha256:80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"},
)


def weights_path() -> Path:
    """Where they are, once fetched."""
    return downloads_home() / REPOSITORY.partition("/")[2] / next(iter(RESNET18.files))


def weights_address() -> str:
    """Their folder. HF_ENDPOINT names a mirror, as it does for Hugging Face's own tools."""
    mirror = os.environ.get("HF_ENDPOINT", "").rstrip("/")
    return f"{mirror}/{REPOSITORY}/resolve/main/" if mirror else RESNET18.mirrors[0]


def fetch_weights() -> Path:
    """Needs no network if they are there already, and undamaged."""
    path = weights_path()
    fetch_file(replace(RESNET18, mirrors=(weights_address(),)), path.name, path.parent)
    return path
