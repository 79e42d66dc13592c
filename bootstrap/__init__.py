"""The only code that sees everybody's ratings: data sets, clusters, communities and the lab."""
