"""The one value that passes from analysis to everything after it: frozen, plain and storable."""
