"""The test kit that users get as `enactor.testing`."""
