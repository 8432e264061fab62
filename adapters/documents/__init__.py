"""Files as people save them: definitions in YAML or JSON, inputs in JSON or JSON Lines."""
