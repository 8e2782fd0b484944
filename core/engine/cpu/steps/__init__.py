"""For each kind of operation, the kernel calls that do it, forward and backward."""
