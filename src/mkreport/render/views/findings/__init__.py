"""Views for the few findings whose words need more than their own record, named by code."""
