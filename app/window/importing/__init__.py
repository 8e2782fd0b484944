"""Bringing in a network from another program."""
