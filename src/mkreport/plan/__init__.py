"""How the models are tested, which is settled before any is fitted."""
