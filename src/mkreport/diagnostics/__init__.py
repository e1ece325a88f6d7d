"""One model's held-out predictions in; where it errs and what it goes by out."""
