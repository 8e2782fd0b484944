"""Building C for a Cortex-M4, and running it on QEMU's MPS2 board, which reaches the host's files by semihosting."""

import shutil

import pytest

from support.c_programs import STRICT, command

CORTEX_M4 = ("-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16")

needs_emulator = pytest.mark.skipif(
    not (shutil.which("arm-none-eabi-gcc") and shutil.which("qemu-system-arm")),
    reason="needs Debian's packages gcc-arm-none-eabi, libnewlib-arm-none-eabi and qemu-system-arm",
)

# The vector table, and a reset that turns the floating-point unit on before the C library starts.
_START = """
#include <stdint.h>
#include <stdlib.h>
void _start(void);
static void reset(void)
{
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20;
    __asm__ volatile("dsb; isb");
    _start();
}
static void fault(void) { _Exit(99); }
__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    (void (*)(void))0x20400000, reset, fault, fault};
"""


def on_cortex_m4(*sources, folder):
    """Returns what the program prints. It must exit with 0."""
    (folder / "start.c").write_text(_START)
    linking = "--specs=rdimon.specs", "-Wl,--section-start=.vectors=0"
    compiler = "arm-none-eabi-gcc", *STRICT, *CORTEX_M4, "-Os"
    command(*compiler, *linking, "start.c", *sources, "-lm", "-o", "firmware.elf", folder=folder)
    board = "-M", "mps2-an386", "-display", "none", "-serial", "null", "-nic", "none", "-semihosting"
    return command("qemu-system-arm", *board, "-kernel", "firmware.elf", folder=folder)
