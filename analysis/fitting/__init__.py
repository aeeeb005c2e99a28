"""Fit any model's parameters, or each person's skill, and score the fits on held-out scenes."""
