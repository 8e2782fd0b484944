"""Layers joined by wires, and what follows from them."""
