"""What kernels are written in: vectors, pointers and atomics, lowered straight to LLVM."""
