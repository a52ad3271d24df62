"""The integral scan of a 1966 report on screening imagery: its measures and its test shapes."""
