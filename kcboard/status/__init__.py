"""How the installation is doing: its health, its queue, and the answer to a request during an outage."""
