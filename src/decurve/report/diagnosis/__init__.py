"""What the measurements of `decurve.diagnose` mean, and how they are shown and stored."""
