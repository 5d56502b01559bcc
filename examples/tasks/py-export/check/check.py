import csv
import io

from export import export

rows = [["a,b", '"Hi", she said'], ["two\nlines", "plain"]]
assert list(csv.reader(io.StringIO(export(rows)))) == rows
assert export([["a", "b"]]) == "a,b\n"
