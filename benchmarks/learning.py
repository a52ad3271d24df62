"""CPU time to teach an open model, on each backend that is named (default: fixed and rtl)."""

import sys
import time

import numpy as np

from rcaam.fitting import Options, fit
from rcaam.readers import Table

rng = np.random.default_rng(0)
model = fit(Table(rng.standard_normal((60, 100)), list("abcd") * 15), Options(front_end="none"))
for backend in sys.argv[1:] or ("fixed", "rtl"):
    for count in (1, 400):
        with model.open(backend) as session:
            rows, began = rng.standard_normal((count, 100)), time.process_time()
            session.learn(rows, "new")
            taken = time.process_time() - began
        print(f"{backend}, {count} rows: {1e3 * taken / count:.2f} ms a row")
