/* An activation. Each layer applies it as it writes a value, so it needs no pass of its own. */
typedef float (*activation)(float);

/* No activation. */
static float linear(float x)
{
    return x;
}

/* The logistic function, in a form that can't overflow. */
static float logistic(float x)
{
    const float small = expf(-fabsf(x));
    return (x < 0.0f ? small : 1.0f) / (1.0f + small);
}

/* y = x. */
static void copy(const float *x, float *y, int32_t count)
{
    memmove(y, x, (size_t)count * sizeof(float));
}

/* y = a constant table. */
static void load(float *y, const float *table, int32_t count)
{
    memcpy(y, table, (size_t)count * sizeof(float));
}

/* y = value. */
static void fill(float *y, int32_t count, float value)
{
    for (int32_t i = 0; i < count; i++) y[i] = value;
}

/* Copies values into another order: it permutes, slices, joins, pads or repeats. */
static void rearrange(const float *x, float *y, const struct axis *axes, int32_t count, int32_t rows)
{
    const struct axis last = axes[count - 1];
    for (int32_t row = 0; row < rows; row++) {
        const struct axis start = copied_row(axes, count, row);
        for (int32_t i = 0; i < start.length; i++) y[start.to + i * last.to] = x[start.from + i * last.from];
    }
}

/* y = f(x). */
static void activate(const float *x, float *y, int32_t count, activation f)
{
    for (int32_t i = 0; i < count; i++) y[i] = f(x[i]);
}

/* y = x * gain + offset. */
static void scale(const float *x, float *y, int32_t count, float gain, float offset)
{
    for (int32_t i = 0; i < count; i++) y[i] = x[i] * gain + offset;
}

/* y = f(x * gain + offset), on outer x channels x inner values, with a gain and an offset for each channel. */
static void scale_channels(const float *x, float *y, const float *gain, const float *offset,
                           int32_t outer, int32_t channels, int32_t inner, activation f)
{
    for (int32_t o = 0; o < outer; o++) {
        for (int32_t c = 0; c < channels; c++) {
            const float a = gain ? gain[c] : 1.0f, b = offset ? offset[c] : 0.0f;
            for (int32_t i = 0; i < inner; i++) *y++ = f(*x++ * a + b);
        }
    }
}

/* y = f(a + b). */
static void add(const float *a, const float *b, float *y, int32_t count, activation f)
{
    for (int32_t i = 0; i < count; i++) y[i] = f(a[i] + b[i]);
}

/* y = f(a * b). */
static void multiply(const float *a, const float *b, float *y, int32_t count, activation f)
{
    for (int32_t i = 0; i < count; i++) y[i] = f(a[i] * b[i]);
}

/* The sum of count products. */
static float dot(const float *a, const float *b, int32_t count)
{
    float sum = 0.0f;
    for (int32_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

/* A dense layer, on each of some rows. The weights are units x inputs. */
static void dense(const float *x, float *y, const float *weight, const float *bias,
                  int32_t rows, int32_t inputs, int32_t units, activation f)
{
    for (int32_t row = 0; row < rows; row++, x += inputs) {
        for (int32_t u = 0; u < units; u++) *y++ = f(dot(x, weight + u * inputs, inputs) + (bias ? bias[u] : 0.0f));
    }
}

/* Multiplies matrices of rows x depth by matrices of depth x columns. */
static void matrix_product(const float *a, const float *b, float *y,
                           int32_t matrices, int32_t rows, int32_t depth, int32_t columns, activation f)
{
    for (int32_t m = 0; m < matrices; m++, b += depth * columns) {
        for (int32_t row = 0; row < rows; row++, a += depth) {
            for (int32_t column = 0; column < columns; column++) {
                float sum = 0.0f;
                for (int32_t k = 0; k < depth; k++) sum += a[k] * b[k * columns + column];
                *y++ = f(sum);
            }
        }
    }
}

/* One output channel of a convolution. The weights are out channels x a group's in channels x rows x columns. */
static void convolve_channel(const float *x, float *y, const float *weight, const float *bias,
                             const struct window *w, int32_t channel, activation f)
{
    const int32_t depth = w->in.channels / w->groups, taps = w->size.y * w->size.x;
    const int32_t pixels = w->in.height * w->in.width;
    x += channel / (w->out.channels / w->groups) * depth * pixels;
    weight += channel * depth * taps;
    for (int32_t row = 0; row < w->out.height; row++) {
        const struct span down = rows_under(w, row);
        for (int32_t column = 0; column < w->out.width; column++) {
            const struct span across = columns_under(w, column);
            float sum = 0.0f;
            for (int32_t u = down.first; u < down.end; u++) {
                for (int32_t v = across.first; v < across.end; v++) {
                    const int32_t pixel =
                        (down.origin + u * w->dilation.y) * w->in.width + across.origin + v * w->dilation.x;
                    const int32_t tap = u * w->size.x + v;
                    for (int32_t c = 0; c < depth; c++) sum += x[c * pixels + pixel] * weight[c * taps + tap];
                }
            }
            *y++ = f(sum + (bias ? bias[channel] : 0.0f));
        }
    }
}

/* A convolution: plain, grouped or depthwise. */
static void convolve(const float *x, float *y, const float *weight, const float *bias,
                     const struct window *w, activation f)
{
    for (int32_t c = 0; c < w->out.channels; c++) {
        convolve_channel(x, y + c * w->out.height * w->out.width, weight, bias, w, c, f);
    }
}

/* A 1x1 convolution. It sets each pixel's channels aside first, so y may be x. */
static void convolve_pixels(const float *x, float *y, float *aside, const float *weight, const float *bias,
                            int32_t pixels, int32_t inputs, int32_t units, activation f)
{
    for (int32_t p = 0; p < pixels; p++) {
        for (int32_t c = 0; c < inputs; c++) aside[c] = x[c * pixels + p];
        for (int32_t u = 0; u < units; u++) {
            y[u * pixels + p] = f(dot(aside, weight + u * inputs, inputs) + (bias ? bias[u] : 0.0f));
        }
    }
}

/* A way to pool one channel. */
typedef void (*pooling)(const float *, float *, const struct window *);

/* The largest value in each window of one channel. */
static void largest(const float *x, float *y, const struct window *w)
{
    for (int32_t row = 0; row < w->out.height; row++) {
        const struct span down = rows_under(w, row);
        for (int32_t column = 0; column < w->out.width; column++) {
            const struct span across = columns_under(w, column);
            float best = -INFINITY;
            for (int32_t u = down.first; u < down.end; u++) {
                for (int32_t v = across.first; v < across.end; v++) {
                    const float value = x[(down.origin + u) * w->in.width + across.origin + v];
                    if (value > best) best = value;
                }
            }
            *y++ = best;
        }
    }
}

/* The mean of each window of one channel. Padding counts as zeros. */
static void average(const float *x, float *y, const struct window *w)
{
    for (int32_t row = 0; row < w->out.height; row++) {
        const struct span down = rows_under(w, row);
        for (int32_t column = 0; column < w->out.width; column++) {
            const struct span across = columns_under(w, column);
            float sum = 0.0f;
            for (int32_t u = down.first; u < down.end; u++) {
                const int32_t start = (down.origin + u * w->dilation.y) * w->in.width + across.origin;
                for (int32_t v = across.first; v < across.end; v++) sum += x[start + v * w->dilation.x];
            }
            *y++ = sum / (float)(w->size.y * w->size.x);
        }
    }
}

/* Pools each channel. */
static void pool(const float *x, float *y, pooling how, const struct window *w)
{
    for (int32_t c = 0; c < w->in.channels; c++) {
        how(x + c * w->in.height * w->in.width, y + c * w->out.height * w->out.width, w);
    }
}

/* A convolution and the pool after it, a channel at a time, so that only one unpooled channel is ever held. */
static void convolve_and_pool(const float *x, float *y, float *unpooled, const float *weight, const float *bias,
                              const struct window *w, activation f, pooling how, const struct window *after)
{
    for (int32_t c = 0; c < w->out.channels; c++) {
        convolve_channel(x, unpooled, weight, bias, w, c, f);
        how(unpooled, y + c * after->out.height * after->out.width, after);
    }
}

/* Max pooling that also notes which tap of each window won. Of equal ones, the first does. */
static void pool_with_places(const float *x, float *y, float *places, const struct window *w)
{
    for (int32_t c = 0; c < w->in.channels; c++, x += w->in.height * w->in.width) {
        for (int32_t p = 0; p < w->out.height * w->out.width; p++) {
            const struct span down = rows_under(w, p / w->out.width), across = columns_under(w, p % w->out.width);
            float best = -INFINITY;
            int32_t winner = down.first * w->size.x + across.first;
            for (int32_t u = down.first; u < down.end; u++) {
                for (int32_t v = across.first; v < across.end; v++) {
                    const float value = x[(down.origin + u) * w->in.width + across.origin + v];
                    if (value > best) {
                        best = value;
                        winner = u * w->size.x + v;
                    }
                }
            }
            *y++ = best;
            *places++ = (float)winner;
        }
    }
}

/* Puts each value where its window's maximum was, and 0 elsewhere. w is the pool that is undone. */
static void unpool(const float *x, const float *places, float *y, const struct window *w)
{
    fill(y, w->in.channels * w->in.height * w->in.width, 0.0f);
    for (int32_t c = 0; c < w->in.channels; c++, y += w->in.height * w->in.width) {
        for (int32_t p = 0; p < w->out.height * w->out.width; p++) {
            const int32_t tap = (int32_t)*places++;
            const int32_t row = p / w->out.width * w->stride.y - w->pad.y + tap / w->size.x;
            const int32_t column = p % w->out.width * w->stride.x - w->pad.x + tap % w->size.x;
            y[row * w->in.width + column] = *x++;
        }
    }
}

/* The reverse of the convolution w: it goes from w->out to w->in. With no weights, each tap counts once. */
static void convolve_transposed(const float *x, float *y, const float *weight, const float *bias,
                                const struct window *w, activation f)
{
    const int32_t depth = w->out.channels / w->groups, taps = w->size.y * w->size.x;
    const int32_t places = w->out.height * w->out.width, pixels = w->in.height * w->in.width;
    for (int32_t channel = 0; channel < w->in.channels; channel++, y += pixels) {
        const float *group = x + channel / (w->in.channels / w->groups) * depth * places;
        fill(y, pixels, bias ? bias[channel] : 0.0f);
        for (int32_t p = 0; p < places; p++) {
            const struct span down = rows_under(w, p / w->out.width), across = columns_under(w, p % w->out.width);
            for (int32_t u = down.first; u < down.end; u++) {
                const int32_t start = (down.origin + u * w->dilation.y) * w->in.width + across.origin;
                for (int32_t v = across.first; v < across.end; v++) {
                    const int32_t tap = channel * depth * taps + u * w->size.x + v;
                    float sum = 0.0f;
                    for (int32_t c = 0; c < depth; c++) {
                        sum += group[c * places + p] * (weight ? weight[tap + c * taps] : 1.0f);
                    }
                    y[start + v * w->dilation.x] += sum;
                }
            }
        }
        activate(y, y, pixels, f);
    }
}

/* Turns the middle axis of outer x length x inner values into shares that add up to 1. */
static void softmax(const float *x, float *y, int32_t outer, int32_t length, int32_t inner)
{
    for (int32_t line = 0; line < outer * inner; line++) {
        const int32_t first = line / inner * length * inner + line % inner, end = first + length * inner;
        float top = x[first], sum = 0.0f;
        for (int32_t i = first; i < end; i += inner) top = x[i] > top ? x[i] : top;
        for (int32_t i = first; i < end; i += inner) sum += y[i] = expf(x[i] - top);
        for (int32_t i = first; i < end; i += inner) y[i] /= sum;
    }
}

/* Brings the middle axis of outer x length x inner values to mean 0 and variance 1. */
static void standardise(const float *x, float *y, int32_t outer, int32_t length, int32_t inner, float epsilon)
{
    for (int32_t line = 0; line < outer * inner; line++) {
        const int32_t first = line / inner * length * inner + line % inner, end = first + length * inner;
        float mean = 0.0f, squares = 0.0f;
        for (int32_t i = first; i < end; i += inner) mean += x[i];
        mean /= (float)length;
        for (int32_t i = first; i < end; i += inner) squares += (x[i] - mean) * (x[i] - mean);
        const float spread = sqrtf(squares / (float)length + epsilon);
        for (int32_t i = first; i < end; i += inner) y[i] = (x[i] - mean) / spread;
    }
}

/* Brings the middle axis of outer x length x inner values to length 1. */
static void to_unit_length(const float *x, float *y, int32_t outer, int32_t length, int32_t inner, float epsilon)
{
    for (int32_t line = 0; line < outer * inner; line++) {
        const int32_t first = line / inner * length * inner + line % inner, end = first + length * inner;
        float squares = 0.0f;
        for (int32_t i = first; i < end; i += inner) squares += x[i] * x[i];
        const float norm = sqrtf(squares), divisor = norm > epsilon ? norm : epsilon;
        for (int32_t i = first; i < end; i += inner) y[i] = x[i] / divisor;
    }
}

/* One step of a recurrent cell. outer and inner are the input's and the state's shares of the gates. */
typedef void (*recurrent_cell)(const float *outer, const float *inner, float *state, int32_t units);

/* A plain recurrent step. */
static void rnn_cell(const float *outer, const float *inner, float *state, int32_t units)
{
    for (int32_t u = 0; u < units; u++) state[u] = tanhf(outer[u] + inner[u]);
}

/* An LSTM step. The gates are in PyTorch's order, and the cell's memory lies after the state. */
static void lstm_cell(const float *outer, const float *inner, float *state, int32_t units)
{
    float *memory = state + units;
    for (int32_t u = 0; u < units; u++) {
        const float enter = logistic(outer[u] + inner[u]);
        const float forget = logistic(outer[units + u] + inner[units + u]);
        const float offer = tanhf(outer[2 * units + u] + inner[2 * units + u]);
        const float leave = logistic(outer[3 * units + u] + inner[3 * units + u]);
        memory[u] = forget * memory[u] + enter * offer;
        state[u] = leave * tanhf(memory[u]);
    }
}

/* A GRU step. The gates are in PyTorch's order. */
static void gru_cell(const float *outer, const float *inner, float *state, int32_t units)
{
    for (int32_t u = 0; u < units; u++) {
        const float reset = logistic(outer[u] + inner[u]);
        const float keep = logistic(outer[units + u] + inner[units + u]);
        const float offer = tanhf(outer[2 * units + u] + reset * inner[2 * units + u]);
        state[u] = (1.0f - keep) * offer + keep * state[u];
    }
}

/* The sizes of a recurrent layer. With every_step it gives all its states, and else only the last. */
struct recurrence {
    int32_t steps, inputs, units, gates, every_step;
};

/* Runs a cell over a sequence, a step at a time. With no input weights, x holds the gates' sums already. */
static void recur(const float *x, float *y, float *work, const float *input_weight, const float *input_bias,
                  const float *weight, const float *bias, const struct recurrence *r, recurrent_cell cell)
{
    const int32_t sums = r->gates * r->units;
    float *outer = work, *inner = work + sums, *state = work + 2 * sums;
    fill(state, 2 * r->units, 0.0f);
    for (int32_t step = 0; step < r->steps; step++, x += r->inputs) {
        if (input_weight) dense(x, outer, input_weight, input_bias, 1, r->inputs, sums, linear);
        dense(state, inner, weight, bias, 1, r->units, sums, linear);
        cell(input_weight ? outer : x, inner, state, r->units);
        copy(state, r->every_step ? y + step * r->units : y, r->units);
    }
}
