# Ten small tasks, to try `architect eval` with and to copy from. See docs/evaluation.md.
tasks:
  - id: go-median
    prompt: >-
      Median gives wrong results for lists of even length, and callers find their slices reordered. Fix both.
    folder: go-median/start
    check: go test ./...
    check_files: go-median/check
    solution: go-median/solution

  - id: go-truncate
    prompt: >-
      Truncate damages names such as "Zoë Müller". It should count characters (runes), and its result, with the
      ellipsis, must never be longer than the limit, even if that is 0.
    folder: go-truncate/start
    check: go test ./...
    check_files: go-truncate/check
    solution: go-truncate/solution

  - id: go-cache
    prompt: >-
      The cache should drop the entry that was used least recently, but it drops entries that were just read or
      written again. Fix it.
    folder: go-cache/start
    check: go test ./...
    check_files: go-cache/check
    solution: go-cache/solution

  - id: go-errors
    prompt: >-
      Handle answers 500 for a user who does not exist, and should answer 404. Find the cause. Errors from Profile
      must still name the user.
    folder: go-errors/start
    check: go test ./...
    check_files: go-errors/check
    solution: go-errors/solution

  - id: py-split
    prompt: >-
      split_bill loses cents: 100 among 3 gives 99 in all. The shares must add up to the total, with the extra cents
      going to the first people. Raise ValueError if there is nobody to pay.
    folder: py-split/start
    check: python3 check.py
    check_files: py-split/check
    solution: py-split/solution

  - id: py-intervals
    prompt: >-
      merge gives wrong results for unsorted input, and when one interval lies inside another. Fix it without
      changing the list that it is given.
    folder: py-intervals/start
    check: python3 check.py
    check_files: py-intervals/check
    solution: py-intervals/solution

  - id: py-export
    prompt: >-
      Customers say that exported CSV files break when a field has a comma, a quote or a line break. Fix export, and
      keep its output the same for plain fields.
    folder: py-export/start
    check: python3 check.py
    check_files: py-export/check
    solution: py-export/solution

  - id: js-versions
    prompt: >-
      newest says that 1.9.0 is newer than 1.10.0. Fix it. Versions may have two or three parts, and the list must
      stay as it is.
    folder: js-versions/start
    check: node check.js
    check_files: js-versions/check
    solution: js-versions/solution

  - id: js-retry
    prompt: >-
      retry never tries again when an async action fails. Fix it. When all tries have failed, it should reject with
      the last error.
    folder: js-retry/start
    check: node check.js
    check_files: js-retry/check
    solution: js-retry/solution

  - id: js-query
    prompt: >-
      Extend parseQuery: a key that comes several times gives an array of its values, a plus sign means a space, and
      a value may hold an equals sign.
    folder: js-query/start
    check: node check.js
    check_files: js-query/check
    solution: js-query/solution
