"""Trains the fast planner. Users never need this package, and the wheel leaves it out."""
