"""Batch normalisation and rescaling, on values of [outer, channel, plane]. Sums are [split, 2, channel]."""

import math

from layerloom.core.engine.cuda.kernel import THREADS, Kernel, Reals, cuda, real
from layerloom.core.engine.cuda.kernels.common import (
    bend,
    block_share,
    block_total,
    put,
    split,
    thread_share,
    within_block,
)

MOMENTS, GRADIENTS = range(2)


@Kernel
def channel_sums(
    x: Reals,
    dy: Reals,
    standards: Reals,
    parts: Reals,
    count: int,
    channels: int,
    plane: int,
    splits: int,
    split_count: int,
    wanted: int,
) -> None:
    """The sums of x and x², or else of dy and of dy times the standardised x.

    Moments are taken about the channel's first number, so that a large mean doesn't swamp the variance.
    """
    room = cuda.shared.array(THREADS, real)
    for task in block_share(splits * channels):
        part, channel = split(task, channels)
        centre = x[channel * plane] if wanted == MOMENTS else standards[channel]
        first, second = real(0), real(0)
        for item in within_block(min(split_count, count - part * split_count)):
            outer, place = split(part * split_count + item, plane)
            at = (outer * channels + channel) * plane + place
            factor = x[at] - centre if wanted == MOMENTS else dy[at]
            first += factor
            second += factor * (x[at] - centre)
        first, second = block_total(first, room), block_total(second, room)
        if cuda.threadIdx.x == 0:
            parts[2 * part * channels + channel] = first
            parts[(2 * part + 1) * channels + channel] = second * (
                real(1) if wanted == MOMENTS else standards[channels + channel]
            )


@Kernel
def settle_standards(
    x: Reals,
    parts: Reals,
    standards: Reals,
    running_mean: Reals,
    running_variance: Reals,
    count: int,
    channels: int,
    plane: int,
    splits: int,
    epsilon: float,
    momentum: float,
) -> None:
    """Writes the means, and then 1 over the spreads. With no splits, they are the running ones."""
    for channel in thread_share(channels):
        mean, variance = running_mean[channel], running_variance[channel]
        if splits:
            first, second = real(0), real(0)
            for part in range(splits):
                first += parts[2 * part * channels + channel]
                second += parts[(2 * part + 1) * channels + channel]
            shift = first / real(count)
            mean, variance = x[channel * plane] + shift, second / real(count) - shift * shift
            variance = real(0) if variance < real(0) else variance
            running_mean[channel] += momentum * (mean - running_mean[channel])
            running_variance[channel] += momentum * (
                variance * real(count) / real(count - 1) - running_variance[channel]
            )
        standards[channel] = mean
        standards[channels + channel] = (
            real(1) / real(math.sqrt(variance + epsilon)) if variance + epsilon >= real(0) else real(math.nan)
        )


@Kernel
def rescale(
    x: Reals,
    y: Reals,
    standards: Reals,
    weight: Reals,
    bias: Reals,
    size: int,
    channels: int,
    plane: int,
    slope: float,
    low: float,
    high: float,
) -> None:
    for at in thread_share(size):
        channel = split(split(at, plane)[0], channels)[1]
        standard = (x[at] - standards[channel]) * standards[channels + channel]
        y[at] = bend(standard * weight[channel] + bias[channel], slope, low, high)


@Kernel
def rescale_backward(
    x: Reals,
    dy: Reals,
    dx: Reals,
    standards: Reals,
    weight: Reals,
    means: Reals,
    size: int,
    channels: int,
    plane: int,
    measured: bool,
    add: bool,
) -> None:
    """`means` are those of the two gradient sums, and count only where the standards were `measured` on the batch."""
    for at in thread_share(size):
        channel = split(split(at, plane)[0], channels)[1]
        gradient, inverse = dy[at], standards[channels + channel]
        if measured:
            gradient -= means[channel] + (x[at] - standards[channel]) * inverse * means[channels + channel]
        put(dx, at, gradient * inverse * weight[channel], add)
