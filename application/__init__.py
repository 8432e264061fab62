"""Use cases, the runner, the contract for nodes, and the ports that adapters fill."""
