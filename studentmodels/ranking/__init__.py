"""Many results side by side: their order, and how sure it is."""
