//go:build !linux

package files

// TryLockByte locks a single byte on Linux. Here it locks the whole file.
func (l *Lock) TryLockByte(int64) (bool, error) { return l.TryLock() }
