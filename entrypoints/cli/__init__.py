"""The `enactor` command. It only parses, calls the library, and renders."""
