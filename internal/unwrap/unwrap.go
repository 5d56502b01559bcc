// Package unwrap finds an optional interface behind wrappers, as errors.As does for errors.
package unwrap

import "errors"

// A Wrapper is a W that stands in front of another.
type Wrapper[W any] interface{ Unwrap() W }

// As returns the outermost of value and the things that it wraps which is a T.
func As[T, W any](value W) (found T, ok bool) {
	for {
		if found, ok = any(value).(T); ok {
			return found, true
		}
		wrapper, wraps := any(value).(Wrapper[W])
		if !wraps {
			return found, false
		}
		value = wrapper.Unwrap()
	}
}

// All returns every T among value and the things that it wraps, outermost first.
func All[T, W any](value W) (all []T) {
	for {
		if found, ok := any(value).(T); ok {
			all = append(all, found)
		}
		wrapper, wraps := any(value).(Wrapper[W])
		if !wraps {
			return all
		}
		value = wrapper.Unwrap()
	}
}

// Validate joins the faults of those values that have a Validate method, or wrap one that has.
func Validate[W any](values []W) error {
	var faults []error
	for _, value := range values {
		if v, ok := As[interface{ Validate() error }](value); ok {
			faults = append(faults, v.Validate())
		}
	}
	return errors.Join(faults...)
}
