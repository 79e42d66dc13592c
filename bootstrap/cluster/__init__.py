"""Many real peers on one machine: one process for each user of a data set."""
