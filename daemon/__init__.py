"""The program: sources, archive formats, supervision, command line and web."""
