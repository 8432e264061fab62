"""Real workers, PostgreSQL and Redis under faults, with a witness that counts the effects."""
