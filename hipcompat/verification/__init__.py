"""`hipcompat verify`: runs the headers on disk over many inputs, and compares each result with the reference."""
