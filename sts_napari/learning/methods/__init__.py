"""The parts that the challenge's published methods are put together from. See models/recipes."""
