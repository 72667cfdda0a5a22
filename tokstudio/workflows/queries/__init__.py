"""The jobs that only the window asks for."""
