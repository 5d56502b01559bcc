// Package embedder tests the SDK from a module of another name, which cannot import anything private.
package embedder
