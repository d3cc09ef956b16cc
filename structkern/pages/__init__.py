"""HTML: explanations, and the pages that hold them.

A page is one file that loads nothing and runs nothing. Every piece of a user's text passes through
`_html.text`, and none reaches matplotlib, which would read ``$x$`` as a formula.
"""
