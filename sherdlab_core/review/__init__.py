"""Whose word counts on a page: consensus among several people, their reliability, and the experts."""
