"""What logs and files of texts share: the headings, markup and limit of a text."""
