"""Spreadsheets and text tables: from bytes to cells, columns and a network's inputs."""
