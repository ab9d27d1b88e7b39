"""Built-in data and simulators, with their planted truth."""
