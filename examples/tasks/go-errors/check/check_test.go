package users

import (
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	_, err := Profile("bob")
	if Handle("ada") != 200 || Handle("bob") != 404 || Handle("") != 500 || err == nil || !strings.Contains(err.Error(), "bob") {
		t.Fatal("wrong status, or the error lacks the name")
	}
}
