"""The files of a project, and how they include each other."""
