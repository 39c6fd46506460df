"""A small client that puts Sayso in the room."""
