"""Wake-ups through Dramatiq on Redis. Only this folder imports either, and only when asked."""
