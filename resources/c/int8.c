/* How an output channel's sum becomes steps of the output: (sum + bias) * multiplier / 2^shift, rounded. */
struct channel {
    int32_t bias;
    int16_t multiplier, shift;
};

/* The integers that stand for 0 in a layer's input and output, and the output's limits, which do a ReLU's work. */
struct levels {
    int32_t in_zero, out_zero, low, high;
};

/* Turns a sum into an output. It counts on >> keeping the sign, as it does with every common compiler. */
static int8_t requantise(int32_t sum, const struct channel *channel, const struct levels *levels)
{
    const int64_t product = (int64_t)(sum + channel->bias) * channel->multiplier;
    const int64_t level = (((product >> (channel->shift - 1)) + 1) >> 1) + levels->out_zero;
    return (int8_t)(level < levels->low ? levels->low : level > levels->high ? levels->high : level);
}

/* The nearest int8. A NaN becomes -128. */
static int8_t nearest_int8(float x)
{
    return (int8_t)(x > 127.0f ? 127 : x > -128.0f ? (int32_t)(x + 128.5f) - 128 : -128);
}

/* y = round(x * gain + offset). */
static void quantise(const float *x, int8_t *y, int32_t count, float gain, float offset)
{
    for (int32_t i = 0; i < count; i++) y[i] = nearest_int8(x[i] * gain + offset);
}

/* Quantises outer x channels x inner values, with a gain and an offset for each channel. */
static void quantise_channels(const float *x, int8_t *y, const float *gain, const float *offset,
                              int32_t outer, int32_t channels, int32_t inner)
{
    for (int32_t line = 0; line < outer * channels; line++) {
        quantise(x + line * inner, y + line * inner, inner, gain[line % channels], offset[line % channels]);
    }
}

/* y = (x - zero) * step. */
static void dequantise(const int8_t *x, float *y, int32_t count, float step, int32_t zero)
{
    for (int32_t i = 0; i < count; i++) y[i] = (float)(x[i] - zero) * step;
}

/* y = x. */
static void copy_int8(const int8_t *x, int8_t *y, int32_t count)
{
    memmove(y, x, (size_t)count);
}

/* y = value. */
static void fill_int8(int8_t *y, int32_t count, int32_t value)
{
    memset(y, (int)value, (size_t)count);
}

/* Copies values into another order: it permutes, slices, joins, pads or repeats. */
static void rearrange_int8(const int8_t *x, int8_t *y, const struct axis *axes, int32_t count, int32_t rows)
{
    const struct axis last = axes[count - 1];
    for (int32_t row = 0; row < rows; row++) {
        const struct axis start = copied_row(axes, count, row);
        for (int32_t i = 0; i < start.length; i++) y[start.to + i * last.to] = x[start.from + i * last.from];
    }
}

/* An activation, as a table of its 256 results. */
static void look_up_int8(const int8_t *x, int8_t *y, int32_t count, const int8_t *table)
{
    for (int32_t i = 0; i < count; i++) y[i] = table[x[i] + 128];
}

/* Scales and shifts outer x count x inner values, each of the count channels in its own way. */
static void scale_int8(const int8_t *x, int8_t *y, const int8_t *weight, const struct channel *channels,
                       const struct levels *levels, int32_t outer, int32_t count, int32_t inner)
{
    for (int32_t line = 0; line < outer * count; line++) {
        const int32_t c = line % count;
        for (int32_t i = 0; i < inner; i++) *y++ = requantise((*x++ - levels->in_zero) * weight[c], &channels[c], levels);
    }
}

/* y = a + b. The gains bring the two to steps of one size. */
static void add_int8(const int8_t *a, const int8_t *b, int8_t *y, int32_t count, int32_t a_gain, int32_t b_gain,
                     const struct channel *channel, const struct levels *levels)
{
    for (int32_t i = 0; i < count; i++) y[i] = requantise(a[i] * a_gain + b[i] * b_gain, channel, levels);
}

/* The sum of count products. The input's zero is allowed for in the bias. */
static int32_t dot_int8(const int8_t *x, const int8_t *weight, int32_t count)
{
    int32_t sum = 0;
    for (int32_t i = 0; i < count; i++) sum += (int32_t)x[i] * weight[i];
    return sum;
}

/* A dense layer, on each of some rows. The weights are units x inputs. */
static void dense_int8(const int8_t *x, int8_t *y, const int8_t *weight, const struct channel *channels,
                       const struct levels *levels, int32_t rows, int32_t inputs, int32_t units)
{
    for (int32_t row = 0; row < rows; row++, x += inputs) {
        for (int32_t u = 0; u < units; u++) {
            *y++ = requantise(dot_int8(x, weight + u * inputs, inputs), &channels[u], levels);
        }
    }
}

/* One output channel of a convolution. The weights are out channels x a group's in channels x rows x columns. */
static void convolve_channel_int8(const int8_t *x, int8_t *y, const int8_t *weight, const struct channel *channels,
                                  const struct levels *levels, const struct window *w, int32_t channel)
{
    const int32_t depth = w->in.channels / w->groups, taps = w->size.y * w->size.x;
    const int32_t pixels = w->in.height * w->in.width, zero = levels->in_zero;
    x += channel / (w->out.channels / w->groups) * depth * pixels;
    weight += channel * depth * taps;
    for (int32_t row = 0; row < w->out.height; row++) {
        const struct span down = rows_under(w, row);
        for (int32_t column = 0; column < w->out.width; column++) {
            const struct span across = columns_under(w, column);
            int32_t sum = 0;
            for (int32_t u = down.first; u < down.end; u++) {
                for (int32_t v = across.first; v < across.end; v++) {
                    const int32_t pixel =
                        (down.origin + u * w->dilation.y) * w->in.width + across.origin + v * w->dilation.x;
                    const int32_t tap = u * w->size.x + v;
                    for (int32_t c = 0; c < depth; c++) sum += (x[c * pixels + pixel] - zero) * weight[c * taps + tap];
                }
            }
            *y++ = requantise(sum, &channels[channel], levels);
        }
    }
}

/* A convolution: plain, grouped or depthwise. */
static void convolve_int8(const int8_t *x, int8_t *y, const int8_t *weight, const struct channel *channels,
                          const struct levels *levels, const struct window *w)
{
    for (int32_t c = 0; c < w->out.channels; c++) {
        convolve_channel_int8(x, y + c * w->out.height * w->out.width, weight, channels, levels, w, c);
    }
}

/* A 1x1 convolution. It sets each pixel's channels aside first, so y may be x. */
static void convolve_pixels_int8(const int8_t *x, int8_t *y, int8_t *aside, const int8_t *weight,
                                 const struct channel *channels, const struct levels *levels,
                                 int32_t pixels, int32_t inputs, int32_t units)
{
    for (int32_t p = 0; p < pixels; p++) {
        for (int32_t c = 0; c < inputs; c++) aside[c] = x[c * pixels + p];
        for (int32_t u = 0; u < units; u++) {
            y[u * pixels + p] = requantise(dot_int8(aside, weight + u * inputs, inputs), &channels[u], levels);
        }
    }
}

/* The largest value in each window of one channel. */
static void largest_int8(const int8_t *x, int8_t *y, const struct window *w)
{
    for (int32_t row = 0; row < w->out.height; row++) {
        const struct span down = rows_under(w, row);
        for (int32_t column = 0; column < w->out.width; column++) {
            const struct span across = columns_under(w, column);
            int8_t best = -128;
            for (int32_t u = down.first; u < down.end; u++) {
                for (int32_t v = across.first; v < across.end; v++) {
                    const int8_t value = x[(down.origin + u) * w->in.width + across.origin + v];
                    if (value > best) best = value;
                }
            }
            *y++ = best;
        }
    }
}

/* Max pooling. */
static void max_pool_int8(const int8_t *x, int8_t *y, const struct window *w)
{
    for (int32_t c = 0; c < w->in.channels; c++) {
        largest_int8(x + c * w->in.height * w->in.width, y + c * w->out.height * w->out.width, w);
    }
}

/* A convolution and the max pool after it, a channel at a time, so that only one unpooled channel is ever held. */
static void convolve_and_pool_int8(const int8_t *x, int8_t *y, int8_t *unpooled, const int8_t *weight,
                                   const struct channel *channels, const struct levels *levels,
                                   const struct window *w, const struct window *after)
{
    for (int32_t c = 0; c < w->out.channels; c++) {
        convolve_channel_int8(x, unpooled, weight, channels, levels, w, c);
        largest_int8(unpooled, y + c * after->out.height * after->out.width, after);
    }
}

/* Average pooling. Padding counts as zeros, and the multiplier does the dividing. */
static void average_pool_int8(const int8_t *x, int8_t *y, const struct channel *channel, const struct levels *levels,
                              const struct window *w)
{
    for (int32_t c = 0; c < w->in.channels; c++, x += w->in.height * w->in.width) {
        for (int32_t p = 0; p < w->out.height * w->out.width; p++) {
            const struct span down = rows_under(w, p / w->out.width), across = columns_under(w, p % w->out.width);
            int32_t sum = 0;
            for (int32_t u = down.first; u < down.end; u++) {
                const int32_t start = (down.origin + u * w->dilation.y) * w->in.width + across.origin;
                for (int32_t v = across.first; v < across.end; v++) sum += x[start + v * w->dilation.x] - levels->in_zero;
            }
            *y++ = requantise(sum, channel, levels);
        }
    }
}
