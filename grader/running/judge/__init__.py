"""The trusted side: it runs the tests, keeps the clocks and gives the scores."""
