"""The loop that fills run folders, for one run or several, on one host or several."""
