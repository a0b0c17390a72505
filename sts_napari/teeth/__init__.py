"""What is particular to teeth: their codes, and masks that hold one code per tooth."""
