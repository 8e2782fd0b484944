"""The operations, each with its plain NumPy twin."""
