"""The rules of Enactor. Standard library only: no I/O, clock or randomness."""
