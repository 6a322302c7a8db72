"""Plans parses, runs them and returns facts. It names no rule."""
