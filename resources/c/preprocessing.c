/* A table's column: a number, less origin, for which missing stands in; or the index of one of some categories. */
struct column {
    int32_t categories;
    float origin, missing;
};

/* Turns outer x count x inner cells into values. A category becomes a 1 among 0s. */
static void read_columns(const float *x, float *y, const struct column *columns,
                         int32_t outer, int32_t count, int32_t inner)
{
    for (int32_t line = 0; line < outer * count; line++, x += inner) {
        const struct column *column = &columns[line % count];
        for (int32_t category = 0; category < column->categories; category++) {
            const float own = (float)category; /* Some builds forbid == between floats. */
            for (int32_t i = 0; i < inner; i++) *y++ = x[i] >= own && x[i] <= own ? 1.0f : 0.0f;
        }
        for (int32_t i = 0; i < inner && !column->categories; i++) {
            uint32_t bits; /* Unlike isnan, this finds a NaN under -ffast-math too. */
            memcpy(&bits, &x[i], sizeof bits);
            *y++ = (bits & 0x7fffffffu) > 0x7f800000u ? column->missing : x[i] - column->origin;
        }
    }
}

/* How a sound is cut into frames, and how many mel bands each gets. */
struct framing {
    int32_t frames, length, hop, fft, bands;
};

/* A mel band covers count frequencies, from first on. */
struct band {
    int32_t first, count;
};

/* A way to get the power at the n / 2 + 1 frequencies of n samples. cosine[k] is cos(2 pi k / n). */
typedef void (*power_spectrum)(float *z, float *power, const float *cosine, int32_t n);

/* For a power of two: an FFT, in place, that takes the n real samples as n / 2 complex ones. */
static void fast_fourier(float *z, float *power, const float *cosine, int32_t n)
{
    const int32_t half = n / 2, quarter = n / 4;
    for (int32_t i = 1, j = 0; i < half; i++) {
        int32_t bit = half / 2;
        for (; j & bit; bit /= 2) j ^= bit;
        j |= bit;
        for (int32_t part = 0; part < 2 && i < j; part++) {
            const float held = z[2 * i + part];
            z[2 * i + part] = z[2 * j + part];
            z[2 * j + part] = held;
        }
    }
    for (int32_t reach = 1; reach < half; reach *= 2) {
        for (int32_t k = 0; k < reach; k++) {
            const int32_t turn = k * (half / reach);
            const float c = cosine[turn], s = cosine[turn < quarter ? quarter - turn : turn - quarter];
            for (int32_t i = k; i < half; i += 2 * reach) {
                float *a = z + 2 * i, *b = a + 2 * reach;
                const float re = b[0] * c + b[1] * s, im = b[1] * c - b[0] * s;
                b[0] = a[0] - re;
                b[1] = a[1] - im;
                a[0] += re;
                a[1] += im;
            }
        }
    }
    /* Untangles the transforms of the even and the odd samples. */
    for (int32_t k = 0; k <= half; k++) {
        const float *a = z + 2 * (k % half), *b = z + 2 * ((half - k) % half);
        const float c = cosine[k], s = cosine[k < quarter ? quarter - k : k - quarter];
        const float odd_re = a[1] + b[1], odd_im = b[0] - a[0];
        const float re = (a[0] + b[0]) + (odd_re * c + odd_im * s), im = (a[1] - b[1]) + (odd_im * c - odd_re * s);
        power[k] = 0.25f * (re * re + im * im);
    }
}

/* For any other length: the transform by its definition. The sines lie after the n cosines. */
static void plain_fourier(float *z, float *power, const float *cosine, int32_t n)
{
    for (int32_t k = 0; k <= n / 2; k++) {
        float re = 0.0f, im = 0.0f;
        for (int32_t i = 0, turn = 0; i < n; i++, turn = (turn + k) % n) {
            re += z[i] * cosine[turn];
            im += z[i] * cosine[n + turn];
        }
        power[k] = re * re + im * im;
    }
}

/* The log-mel spectrogram of PCM samples, as bands x frames. filters holds only the weights that are not 0. */
static void log_mel(const float *x, float *y, float *work, const struct framing *f, const float *hann,
                    power_spectrum transform, const float *cosine, const struct band *bands, const float *filters,
                    float least)
{
    float *power = work + f->fft;
    for (int32_t frame = 0; frame < f->frames; frame++) {
        const float *filter = filters;
        for (int32_t i = 0; i < f->fft; i++) work[i] = i < f->length ? x[frame * f->hop + i] * hann[i] : 0.0f;
        transform(work, power, cosine, f->fft);
        for (int32_t b = 0; b < f->bands; filter += bands[b++].count) {
            y[b * f->frames + frame] = logf(dot(power + bands[b].first, filter, bands[b].count) + least);
        }
    }
}
