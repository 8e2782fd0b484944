"""The engine for NVIDIA cards. See docs/engine.md."""
