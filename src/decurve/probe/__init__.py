"""Taking propagation graphs out of any PyTorch model, once or over training."""

from decurve.errors import require

require("nn", "Capturing a model's propagation graphs")

from decurve.probe.capturing import Capture, PassedOverWarning, capture  # noqa: E402
from decurve.probe.probing import Probe, schedule  # noqa: E402

__all__ = ["Capture", "PassedOverWarning", "Probe", "capture", "schedule"]
