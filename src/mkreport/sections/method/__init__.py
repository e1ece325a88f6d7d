"""What ran, the checks, the versions and the credit."""
