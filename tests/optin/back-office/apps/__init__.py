"""One module for each application: how to serve it, and its jobs."""
