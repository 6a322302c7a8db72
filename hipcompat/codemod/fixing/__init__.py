"""Turns fixes into whole changes, with their includes and the support header, and writes them."""
