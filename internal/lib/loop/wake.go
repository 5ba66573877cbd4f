// Package loop tells a loop that it has work.
package loop

// Signal never blocks. With a buffer of one, a signal that comes while the loop is busy is kept, and further ones join it.
func Signal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
