package main

func Example() {
	main()
	// Output:
	// user | How much tea is left?
	// user | Steps left: 2. Finish up.
	// assistant | There are 12 boxes of tea.
}
