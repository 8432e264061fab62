"""The one contract that every node meets, built in or not."""
