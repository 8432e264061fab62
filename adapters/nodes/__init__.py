"""The built-in nodes. They use the same contract as a host's own."""
