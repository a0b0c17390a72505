"""Networks, training and drafting, on plain arrays in the standard orientation.

Only `recipe` can be imported without torch.
"""
