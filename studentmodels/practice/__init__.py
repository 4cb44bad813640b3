"""Where practice is wasted or lacking, which students are stuck, and which steps do not fit their KC."""
