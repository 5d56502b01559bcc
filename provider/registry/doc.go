// Package registry makes a provider from a name. Use it when the user of your program chooses the model.
//
//	model, err := registry.New("anthropic/claude-sonnet-5-5")
//
// [Vendors] lists what may come before the slash. This package imports every vendor's package, so a program that needs
// only one is smaller if it imports that one directly.
package registry
