from tests.command.workspace import project

__all__ = ["project"]
