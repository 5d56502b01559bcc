package main

func Example() {
	main()
	// Output:
	// customer: The lid of my teapot is chipped. It was order 7.
	// desk hands over to billing
	// billing asks for approval of refund {"number":7,"cents":4000}
	// ada approves {"number":7,"cents":1500}
	// billing: I have refunded $15 for the lid.
}
