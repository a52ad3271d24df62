"""Plants faults in a netlist, one at a time, and counts those that the benches notice at its ports."""
