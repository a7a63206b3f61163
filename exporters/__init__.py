"""Accepted or predicted pages to the files of an export folder."""
