"""Gymnasium's environments: one learner, with opponents in the other seats."""
