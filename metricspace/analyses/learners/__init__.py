"""Which learner is best on which metric?"""
