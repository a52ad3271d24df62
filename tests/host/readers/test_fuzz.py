"""Whatever is done to a file, it is read as finite rows or refused in one line. The damage is seeded."""

import os
import random
import re

import numpy as np
import pytest

from rcaam.frontends.touchstone import read_sweep
from rcaam.golden.errors import InputError
from rcaam.readers import Hints, read_table, stream_table

ROUNDS = int(os.environ.get("RCAAM_FUZZ_ROUNDS", "120"))
SEEDS = {
    "rows.csv": 'Title\nid,label,aspect,400,410,420\n1,a,0,0.5,2,3\n2,"b",,1,0.25,7\n3,a,9,4,5,1.5\n',
    "bare.csv": "1;0,5;2;3\n2;1;0,25;7\n1;4;5;1,5\n",
    "columns.csv": "nm,a,a,b,b\n400,1,2,3,4\n410,2,1,4,0.5\n420,0,3,1,2\n",
    "a/trace.txt": "Pixels: 3\nTime\tVolts\n0\t0.5\n0.1\t2\n0.2\t-1\nEnd\n",
    "series.ts": "@classLabel true a b\n@data\n1,2,3:a\n4,5,6:b\n",
    "table.arff": "@relation r\n"
    + "".join(f"@attribute x{i} real\n" for i in range(3))
    + "@attribute k {a}\n@data\n1,2,3,a\n",
    "sweep.s2p": "! made up\n# MHz S RI R 50\n1 1 0 0 0 0 0 0 0\n2 0.5 0 0 0 0 0 0 0\n",
}
PIECES = [
    *',,;\t\n\n "-.01:#@![]|\0é',
    "",
    "",
    "label",
    "x0",
    "nan",
    "1e999",
    "1,234",
    "9" * 400,
    "[Number of Ports] 0",
]
FLAGS = [{}, {}, {}, {"label": "last"}, {"header": "yes"}, {"signatures": "columns"}, {"ignore": ["1"]}]


def damaged(content, rng):
    parts = re.findall(r"[\w.]+|\W", content)
    for _ in range(rng.choice([1, 1, 2, 4, 12])):
        at = rng.randrange(len(parts) + 1)
        parts[at : at + rng.choice([0, 1, 1, 3, 12])] = [rng.choice(PIECES)] * rng.choice([1, 1, 3])
    return "".join(parts)


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("name", SEEDS)
def test_any_damage_is_read_or_refused(save, tmp_path, name):
    rng, path = random.Random(name), save(SEEDS[name], name)
    train = tmp_path if "/" in name else path
    if name.endswith("s2p"):
        readers = [lambda flags: read_sweep(path, "s11")[1]]
    else:
        clean = read_table(train)
        known = {"labelled": False, "schema": clean.schema, "known_labels": ("a", "b", "1")}
        readers = [
            lambda flags: read_table(train, Hints(**flags)).samples,
            lambda flags: np.vstack([part.samples for part in stream_table(path, Hints(**known, **flags))]),
        ]
    read = 0
    for _ in range(ROUNDS):
        content, flags = damaged(SEEDS[name], rng), rng.choice(FLAGS)
        save(content, name)
        for reader in readers:
            try:
                assert np.isfinite(reader(flags)).all()
                read += 1
            except InputError as error:
                assert str(error).startswith(str(tmp_path)) and "\n" not in str(error), content
            except Exception as error:
                error.add_note(f"{content!r} {flags}")
                raise
    assert 0 < read < ROUNDS * len(readers)
