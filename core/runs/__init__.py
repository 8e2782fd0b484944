"""Runs on disk: writing, reading and listing them, and their timelines."""
