"""For each operation, the launches that do it forward and backward."""
