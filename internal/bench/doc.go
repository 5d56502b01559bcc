// Package bench measures what architect itself costs, beside other Go agent libraries. The model is in the process and
// answers at once. It is a module of its own, so that those libraries are no dependency of the SDK.
package bench
