"""The files that Layerloom reads and writes."""
