"""The table of runs, the timeline, and what else shows runs."""
