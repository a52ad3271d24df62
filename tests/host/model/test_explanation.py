import numpy as np
import pytest

from rcaam.fitting import Options, fit
from rcaam.golden.signals import aircraft
from rcaam.model.explanation import Explanation
from rcaam.readers import Table


@pytest.mark.parametrize("network", ["di", "fi", "hcam"])
def test_the_rows_above_the_dotted_line_are_those_in_the_sum(network):
    data = aircraft.load()
    table = Table(data.time_patterns[data.stored], [data.names[k] for k in data.labels[data.stored]])
    options = Options("gray7", network=network, order=3, gain="plain", decoder="stored", reject="off")
    explanation = Explanation(fit(table, options), data.time_patterns[~data.stored][9])
    first_pass = explanation.figure().axes[2]
    heights = np.array([segment[1, 1] for segment in first_pass.collections[0].get_segments()])
    above = heights > first_pass.lines[0].get_ydata()[0]
    assert above.tolist() == (explanation.passes[0].weights != 0).tolist()


def test_a_row_that_the_others_add_up_to_is_not_called_the_strongest():
    rows = np.ones((4, 30))
    rows[0, :3] = rows[1, 3:6] = rows[2, 6:9] = -1
    options = Options("bits", network="hcam", order=1, gain="plain", limit=1, decoder="stored", reject="off")
    explanation = Explanation(fit(Table(rows, list("abcd")), options), rows[0])
    assert next(explanation.lines()).startswith("pass 1: row 0 (a)")
    assert explanation.figure().axes[0].get_legend().texts[1].get_text() == "final state: row 3 (d)"
