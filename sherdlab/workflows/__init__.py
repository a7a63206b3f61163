"""Each job that a user asks for, wired from the packages below."""
