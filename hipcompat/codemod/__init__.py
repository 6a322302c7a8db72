"""`check` and `fix`: finds what HIP versions treat differently, and rewrites it."""
