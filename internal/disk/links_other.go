//go:build !linux

package disk

func isFreeOfLinks(string) bool { return false }
