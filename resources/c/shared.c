/* A picture's size. A signal is a picture of height 1. */
struct shape {
    int32_t channels, height, width;
};

/* One number for each direction. */
struct pair {
    int32_t y, x;
};

/* How a convolution or a pool slides over its input. pad counts the zeros above and to the left. */
struct window {
    struct shape in, out;
    struct pair size, stride, pad, dilation;
    int32_t groups;
};

/* The taps from first up to end lie inside the picture. Tap 0 lies at origin, which may be in the padding. */
struct span {
    int32_t origin, first, end;
};

/* One axis of a copy: its length, and how far a step along it moves in the source and in the destination. */
struct axis {
    int32_t length, from, to;
};

/* Clips a window to the picture along one axis, so that the inner loops need no tests. */
static struct span clip_taps(int32_t origin, int32_t taps, int32_t dilation, int32_t length)
{
    struct span span;
    span.origin = origin;
    span.first = origin < 0 ? (dilation - 1 - origin) / dilation : 0;
    span.end = taps;
    if (origin + (taps - 1) * dilation >= length) span.end = (length - origin + dilation - 1) / dilation;
    return span;
}

/* The window's rows for a row of the output. */
static struct span rows_under(const struct window *w, int32_t row)
{
    return clip_taps(row * w->stride.y - w->pad.y, w->size.y, w->dilation.y, w->in.height);
}

/* The window's columns for a column of the output. */
static struct span columns_under(const struct window *w, int32_t column)
{
    return clip_taps(column * w->stride.x - w->pad.x, w->size.x, w->dilation.x, w->in.width);
}

/* Where one row of a copy starts, in the source and in the destination. A row runs along the last axis. */
static struct axis copied_row(const struct axis *axes, int32_t count, int32_t row)
{
    struct axis start = {0, 0, 0};
    start.length = axes[count - 1].length;
    for (int32_t a = count - 2; a >= 0; a--) {
        start.from += row % axes[a].length * axes[a].from;
        start.to += row % axes[a].length * axes[a].to;
        row /= axes[a].length;
    }
    return start;
}
