"""Prediction files with three or more classes, none of which is the positive one."""
