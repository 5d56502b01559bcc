from unittest import TestCase

from bill import split_bill

assert split_bill(100, 3) == [34, 33, 33]
assert split_bill(2, 4) == [1, 1, 0, 0]
for people in (0, -1):
    TestCase().assertRaises(ValueError, split_bill, 100, people)
