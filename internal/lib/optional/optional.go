// Package optional applies the fields of a request that may be left out.
package optional

// Set copies value into field, unless value is nil.
func Set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}
