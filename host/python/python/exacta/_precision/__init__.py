"""The parts of `exacta.precision`."""
