"""What every child process needs."""

import subprocess

# For `creationflags`. On Windows, a child of a program that has no console would otherwise open one.
NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)
