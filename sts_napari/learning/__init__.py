"""Networks, training and drafting, on plain arrays in the standard orientation.

Only `recipe` and `cookbook` can be imported without torch.
"""
