"""Users' files.

Reading is a stream. `_source` gives numbered lines, `_formats` picks a reader, the reader yields
`Entry`s, and `_kinds` turns their text into items. What must be guessed is guessed from the head
of the file, so `read` and ``structkern predict`` always agree.
"""
