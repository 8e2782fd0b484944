"""A network as C99, in floats or in int8, and the RAM and flash that it then needs."""
