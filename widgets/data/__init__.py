"""The Data page: looking at a data set, and choosing how it is read."""
