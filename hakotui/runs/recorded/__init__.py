"""Reading recordings. Turns are rebuilt here, so later fixes apply to old recordings."""
