from intervals import merge

given = [(12, 13), (1, 9), (2, 3), (9, 10)]
assert merge(given) == [(1, 10), (12, 13)]
assert given[0] == (12, 13)
assert merge([]) == []
