"""A process on another machine that takes remote tasks over HTTP. It needs no database."""
