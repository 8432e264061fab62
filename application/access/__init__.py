"""Who is asking, and whether they may: for each request, and again before each effect."""
