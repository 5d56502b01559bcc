//go:build unix && !linux && !darwin

package files

func birth(string) int64 { return 0 }

func fromImage(string) bool { return false }
