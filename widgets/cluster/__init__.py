"""Choosing where to train, and watching the workers."""
