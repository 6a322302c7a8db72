"""Asks clang about the sites that the rules found, in as few parses as will settle them."""
