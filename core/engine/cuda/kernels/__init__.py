"""The loops. They are generic over shapes, check no bounds, and use no atomics, so that every sum has one order."""
