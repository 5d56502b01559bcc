package users

import (
	"errors"
	"fmt"
)

// ErrNotFound means that there is no such user.
var ErrNotFound = errors.New("not found")

var profiles = map[string]string{"ada": "Engineer"}

// Profile returns a user's profile.
func Profile(name string) (string, error) {
	if name == "" {
		return "", errors.New("the name is empty")
	}
	profile, ok := profiles[name]
	if !ok {
		return "", fmt.Errorf("profile of %s: %v", name, ErrNotFound)
	}
	return profile, nil
}
