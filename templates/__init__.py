"""The wording, layout and stylesheets of a report."""
