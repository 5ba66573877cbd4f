//go:build !linux && !darwin

package transcript

import "time"

func birthTime(string) time.Time { return time.Time{} }
