package users

import "errors"

// Handle returns the HTTP status for a request for a user's profile.
func Handle(name string) int {
	switch _, err := Profile(name); {
	case err == nil:
		return 200
	case errors.Is(err, ErrNotFound):
		return 404
	}
	return 500
}
