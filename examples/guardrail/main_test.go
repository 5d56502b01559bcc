package main

func Example() {
	main()
	// Output:
	// write_file [migrations/1.sql]
	// edit_file failed: Refused by a guardrail. migrations: add a new migration instead
	// write_file [CHANGELOG]
	// Added table t.
}
