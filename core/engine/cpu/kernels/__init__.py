"""Compiled loops. They are generic over shapes and check no bounds: the planner vouches for every table."""
