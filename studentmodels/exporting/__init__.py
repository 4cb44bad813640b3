"""Writes files for download, each as a stream of bytes."""
