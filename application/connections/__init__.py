"""Named credentials: kept sealed, sent only to their own hosts, and never recorded."""
