"""What can be read from the bytes of one file, without a compiler."""
