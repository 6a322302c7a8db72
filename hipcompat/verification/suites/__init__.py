"""The checks of each header, one module each."""
