"""The Execution aggregate. It also routes to the attempts, outcomes and waitpoints in it."""
