"""Statistics on plain arrays, which know nothing of tables, tasks or models.

Modules import `scipy` itself, whose parts then load on first use: rendering needs none of them.
"""
