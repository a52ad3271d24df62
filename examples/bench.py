"""One sweep a label on five simulated benches, under several conditions."""

import numpy as np

from rcaam.fitting import Options, fit
from rcaam.frontends.sweeps import SweepPattern
from rcaam.golden.signals.bench import Analyser
from rcaam.readers import Table

CONDITIONS = {
    "20 dB": {},
    "10 dB": {"snr_db": 10},
    "3 dB": {"snr_db": 3},
    "20 dB, drift of 5 % and 40 ps": {"gain_drift": 0.05, "delay_drift": 40e-12},
    "20 dB, up to 15 cm out of place": {"misplacement": 0.15},
}


def trial(bench: Analyser, pattern: str) -> tuple[float, float, float]:
    """The shares of objects named rightly and wrongly, and of empty sweeps called unknown."""
    front_end = SweepPattern(pattern=pattern, frequencies=bench.frequencies, background=bench.empty())
    train, test = (np.array([bench.object(name) for name in bench.names * n]).view(float) for n in (1, 20))
    model = fit(Table(train, bench.names), Options(), front_end)
    labels = model.classify(test).labels
    right = np.mean(labels == np.array(bench.names * 20))
    empty = model.classify(np.array([bench.empty() for _ in range(100)]).view(float)).labels
    return right, 1 - right - labels.count(None) / len(labels), empty.count(None) / len(empty)


if __name__ == "__main__":
    print("correct, wrong, and empty bench unknown")
    for pattern, name in [*(("spectrum", name) for name in CONDITIONS), ("time", "20 dB")]:
        shares = [
            trial(Analyser(np.random.default_rng(seed), **CONDITIONS[name]), pattern) for seed in range(1, 6)
        ]
        print(f"  {pattern:9}{name:33}", *(f"{abs(share):7.1%}" for share in np.mean(shares, axis=0)))
