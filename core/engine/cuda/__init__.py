"""The engine for NVIDIA cards. See docs/gpu.md."""
