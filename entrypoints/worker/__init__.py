"""A worker as a long-lived service, in a process of its own or in a host's."""
