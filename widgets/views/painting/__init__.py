"""Painting pictures with a QPainter, and finding what lies under the pointer. An image may be painted on any thread."""
