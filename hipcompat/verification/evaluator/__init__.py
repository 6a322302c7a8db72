"""An interpreter of plain C++ that runs many inputs at once, each in its own lane of a NumPy array."""
