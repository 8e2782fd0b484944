"""The project file, and the JSON of its parts."""
