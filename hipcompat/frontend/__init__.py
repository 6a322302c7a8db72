"""Everything that touches libclang. Other packages get plain values from here."""
