/* The part of NVIDIA's driver that Layerloom calls. It refuses what the real one is documented to refuse. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

typedef uint8_t u8; typedef uint16_t u16; typedef uint32_t u32; typedef uint64_t u64;
typedef int8_t s8; typedef int16_t s16; typedef int32_t s32; typedef int64_t s64;
typedef float f32; typedef double f64;
typedef union { u8 u8; u16 u16; u32 u32; u64 u64; s8 s8; s16 s16; s32 s32; s64 s64; f32 f32; f64 f64; } Word;
typedef struct {
    const char *name;
    int (*run)(void *state, int from, const Word *parameters, u32 thread, u32 block, u32 blocks);
    const int *widths;
    size_t state_size;
} Kernel;

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NO_DEVICE = 100, INVALID_IMAGE = 200, INVALID_CONTEXT = 201,
       NOT_FOUND = 500, CAPTURE_UNSUPPORTED = 900 };

static void fail(const char *why) { fprintf(stderr, "%s\n", why); abort(); }
static inline u64 aligned(u64 address, size_t size) { if (address % size) fail("A misaligned address."); return address; }
static inline u64 widened(u32 low) { u64 near = (u64)&fail; return near + (s32)(low - (u32)near); }
static inline __int128 saturated(f64 x, int bits, int is_signed) {
    __int128 end = (__int128)1 << (bits - is_signed), least = is_signed ? -end : 0;
    return isnan(x) ? 0 : x >= (f64)end ? end - 1 : x <= (f64)least ? least : (__int128)x;
}
#define ROUNDED(direction, code) fesetround(direction); __asm__ volatile("" ::: "memory"); code \
    __asm__ volatile("" ::: "memory"); fesetround(FE_TONEAREST);

#include "kernels.inc"

#define THREADS 256
#define PAGE 4096
#define MOST_COPIES 64
#define MEMORY ((size_t)8 << 30)
#define ENTERED if (!current) return INVALID_CONTEXT
#define NOT_CAPTURING if (capturing) return CAPTURE_UNSUPPORTED

typedef struct { Kernel *kernel; u32 blocks; Word parameters[64]; } Launch;
typedef struct { Launch *launches; size_t count; } Graph;
typedef struct { char *start, *mapping; size_t size, mapped; } Block;
typedef struct { void *target; const void *source; size_t size; } Copy;
typedef struct { Copy copies[MOST_COPIES]; int count; } Stream;

static __thread void *current;
static __thread Graph *capturing;
static Block allocated[1 << 14];
static size_t used;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Threads run in turn from barrier to barrier, in an order that keeps flipping, so that a missing barrier shows. */
static void run(const Launch *launch) {
    static unsigned turn;
    Kernel *kernel = launch->kernel;
    char *states = malloc(THREADS * kernel->state_size);
    pthread_mutex_lock(&lock);
    for (u32 block = launch->blocks; block--;) {
        int barrier = kernel->run(0, -1, 0, 0, 0, 0);
        do {
            int from = barrier, flip = (turn = turn * 1103515245 + 12345) >> 16 & 1 ? THREADS - 1 : 0;
            for (u32 at = 0; at < THREADS; at++) {
                int reached = kernel->run(states + (at ^ flip) * kernel->state_size, from, launch->parameters, at ^ flip,
                                          block, launch->blocks);
                if (at && reached != barrier) fail("The threads of a block wait at different barriers.");
                barrier = reached;
            }
        } while (barrier);
    }
    pthread_mutex_unlock(&lock);
    free(states);
}

static Block *block_at(const char *start, size_t size) {
    for (Block *each = allocated; each < allocated + sizeof allocated / sizeof *each; each++)
        if (start ? start >= each->start && start + size <= each->start + each->size : !each->start) return each;
    return 0;
}

/* A copy is done as late as it may be, so that memory which the host touches too soon shows. */
static int catch_up(Stream *stream) {
    ENTERED; NOT_CAPTURING;
    for (Copy *each = stream->copies; each < stream->copies + stream->count; each++)
        memcpy(each->target, each->source, each->size);
    stream->count = 0;
    return 0;
}

static int copy(Stream *stream, void *target, const void *source, size_t size, int to_card, int from_card) {
    ENTERED; NOT_CAPTURING;
    if ((to_card && !block_at(target, size)) || (from_card && !block_at(source, size))) return INVALID_VALUE;
    if (stream->count == MOST_COPIES) catch_up(stream);
    stream->copies[stream->count++] = (Copy){target, source, size};
    return 0;
}

static int handle(void **made) { ENTERED; *made = malloc(1); return 0; }
static int release(void *made) { ENTERED; free(made); return 0; }

int cuInit(u32 flags) { const char *visible = getenv("CUDA_VISIBLE_DEVICES"); return visible && !*visible ? NO_DEVICE : 0; }
int cuDriverGetVersion(int *version) { *version = 13000; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device, int number) { *device = number; return number ? INVALID_VALUE : 0; }
int cuDeviceGetName(char *name, int size, int device) { snprintf(name, size, "Emulated card"); return 0; }
int cuDeviceGetAttribute(int *value, int which, int device) { *value = which == 75 ? 8 : 0; return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = &used; return 0; }
int cuCtxSetCurrent(void *context) { current = context; return context == &used ? 0 : INVALID_CONTEXT; }
int cuMemGetInfo(size_t *spare, size_t *total) { ENTERED; *spare = MEMORY - used; *total = MEMORY; return 0; }

/* It is full of NaN, and ends at a page that can't be touched. */
int cuMemAlloc(char **start, size_t size) {
    ENTERED; NOT_CAPTURING;
    if (!size || size > MEMORY - used) return size ? OUT_OF_MEMORY : INVALID_VALUE;
    size_t room = (size + PAGE - 1) / PAGE * PAGE;
    char *mapping = mmap(0, room + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(mapping + room, PAGE, PROT_NONE);
    memset(mapping, 255, room);
    *start = mapping + room - (size + 15) / 16 * 16;
    *block_at(0, 0) = (Block){*start, mapping, size, room + PAGE};
    used += size;
    return 0;
}

int cuMemFree(char *start) {
    ENTERED; NOT_CAPTURING;
    Block *block = block_at(start, 1);
    if (!block || block->start != start) return INVALID_VALUE;
    mprotect(block->mapping, block->mapped, PROT_NONE);
    madvise(block->mapping, block->mapped, MADV_DONTNEED);
    used -= block->size;
    *block = (Block){0};
    return 0;
}

int cuMemHostAlloc(void **start, size_t size, u32 flags) { ENTERED; NOT_CAPTURING; *start = malloc(size); return 0; }
int cuMemFreeHost(void *start) { return release(start); }
int cuMemcpyHtoDAsync(void *target, void *source, size_t size, void *stream) { return copy(stream, target, source, size, 1, 0); }
int cuMemcpyDtoHAsync(void *target, void *source, size_t size, void *stream) { return copy(stream, target, source, size, 0, 1); }
int cuMemcpyDtoDAsync(void *target, void *source, size_t size, void *stream) { return copy(stream, target, source, size, 1, 1); }
int cuStreamCreate(void **stream, u32 flags) { ENTERED; *stream = calloc(1, sizeof(Stream)); return 0; }
int cuStreamDestroy(void *stream) { return release(stream); }
int cuStreamSynchronize(void *stream) { return catch_up(stream); }
int cuStreamWaitEvent(void *stream, void *event, u32 flags) { ENTERED; NOT_CAPTURING; return 0; }
int cuEventCreate(void **event, u32 flags) { return handle(event); }
int cuEventDestroy(void *event) { return release(event); }
int cuEventRecord(void *event, void *stream) { return catch_up(stream); }
int cuModuleLoadData(void **module, const void *image) { return memcmp(image, "\177ELF", 4) ? INVALID_IMAGE : handle(module); }

int cuModuleGetFunction(Kernel **found, void *module, const char *entry) {
    for (*found = kernels; *found < kernels + sizeof kernels / sizeof *kernels; ++*found)
        if (strstr(entry, (*found)->name)) return 0;
    return NOT_FOUND;
}

int cuLaunchKernel(Kernel *kernel, u32 blocks, u32 y, u32 z, u32 threads, u32 ty, u32 tz, u32 shared, void *stream,
                   void **parameters, void **extra) {
    ENTERED;
    if (!capturing || !blocks || threads != THREADS || y * z * ty * tz != 1 || extra) return INVALID_VALUE;
    capturing->launches = realloc(capturing->launches, ++capturing->count * sizeof(Launch));
    Launch *launch = capturing->launches + capturing->count - 1;
    *launch = (Launch){kernel, blocks};
    for (int at = 0; kernel->widths[at]; at++) memcpy(launch->parameters + at, parameters[at], kernel->widths[at]);
    return 0;
}

int cuStreamBeginCapture(void *stream, int mode) { ENTERED; NOT_CAPTURING; capturing = calloc(1, sizeof(Graph)); return 0; }
int cuStreamEndCapture(void *stream, Graph **graph) { ENTERED; *graph = capturing; capturing = 0; return 0; }
int cuGraphDestroy(Graph *graph) { free(graph->launches); return release(graph); }
int cuGraphExecDestroy(Graph *graph) { return cuGraphDestroy(graph); }

int cuGraphInstantiateWithFlags(Graph **made, Graph *graph, u64 flags) {
    ENTERED;
    *made = malloc(sizeof(Graph));
    **made = (Graph){memcpy(malloc(graph->count * sizeof(Launch) + 1), graph->launches, graph->count * sizeof(Launch)), graph->count};
    return 0;
}

int cuGraphLaunch(Graph *graph, void *stream) {
    ENTERED; NOT_CAPTURING;
    catch_up(stream);
    for (size_t at = 0; at < graph->count; at++) run(graph->launches + at);
    return 0;
}

int cuGetProcAddress_v2(const char *name, void **found, int version, u64 flags, int *status) {
    *found = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name);
    return 0;
}
