"""Judging an answer against an exercise's numbers, and naming what is wrong with it."""
