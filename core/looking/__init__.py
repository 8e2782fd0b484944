"""The arithmetic behind the views: what a network holds and does, as plain arrays."""
