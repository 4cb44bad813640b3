"""Groups steps by what their texts say. Nothing here looks at an outcome."""
