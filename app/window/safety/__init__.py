"""What keeps work from being lost: autosave, recovery, changes on disk, and faults."""
