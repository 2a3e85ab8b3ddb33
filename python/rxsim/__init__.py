"""Simulates Linux's NIC receive path, to predict throughput and name the bottleneck.

    host = rxsim.Scenario("hosts/gpu-400g").set({"app.hold": "2ms"})
    print(rxsim.predict(host))
    table = rxsim.sweep(host, {"memory.size": "128MiB..512MiB:x2"})

Keys, values and targets are written as for the `rxsim` program. Other threads run during a call,
Ctrl-C stops it, and bad input raises `RxsimError`.
"""

from ._results import Comparison, Diagnosis, Explanation, Imported, Plan, Prediction, Result
from ._rxsim import VERSION as __version__
from ._rxsim import RxsimError
from ._scenario import Scenario, scenarios
from ._studies import compare, diagnose, explain, plan, predict, read, read_text, reproduce, sweep

__all__ = [
    "Comparison",
    "Diagnosis",
    "Explanation",
    "Imported",
    "Plan",
    "Prediction",
    "Result",
    "RxsimError",
    "Scenario",
    "__version__",
    "compare",
    "diagnose",
    "explain",
    "plan",
    "predict",
    "read",
    "read_text",
    "reproduce",
    "scenarios",
    "sweep",
]
