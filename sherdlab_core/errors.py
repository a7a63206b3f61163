"""Failures that a user can mend. Only the command line turns them into exit codes."""


class SherdlabError(Exception):
    """A problem that is shown without a traceback. The message names the cause and the remedy."""


class UnreadableError(SherdlabError):
    """One file, page or task cannot be used. The others go on."""

    @classmethod
    def malformed(cls, error: Exception) -> "UnreadableError":
        return cls(f"an annotation is malformed ({type(error).__name__}: {error})")
