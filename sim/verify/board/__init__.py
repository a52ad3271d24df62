"""A whole board under test: its ROM, both links and the ADC, round a small core, through the pins alone."""
