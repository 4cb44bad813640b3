"""What the web server and worker processes need in order to run."""
