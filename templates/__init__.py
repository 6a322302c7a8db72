"""The Jinja templates of the generated headers, installed as `hipcompat.templates`."""
