"""What a fit, a ranking, a binning, an audit and a comparison found, as frozen data."""
