"""Which metric should I select by, and what does selecting by another lose?"""
