package report

import (
	"fmt"
	"os"
)

const (
	// logMemory is how many bytes of logs a run keeps in memory.
	logMemory = 4 << 20
	// A shortLog is smaller than the rest of its result, so not worth a system call.
	shortLog = 128
)

// A spool holds the logs that do not fit in memory.
type spool struct {
	inMemory      int
	file          *os.File
	size          int64
	removeOnClose bool // the system would not remove the file while it is open
}

// An extent is one log in a spool's file.
type extent struct {
	file   *os.File
	offset int64
	length int
}

// store returns where it stored the log, or nil if the caller is to keep it.
// When the disk is full that is every log: using memory is better than losing them.
func (s *spool) store(log string) *extent {
	if len(log) <= shortLog || s.inMemory+len(log) <= logMemory {
		s.inMemory += len(log)
		return nil
	}
	if s.file == nil {
		file, err := os.CreateTemp("", "e2elit-logs-")
		if err != nil {
			return nil
		}
		s.file = file
		err = os.Remove(file.Name())
		s.removeOnClose = err != nil
	}
	if _, err := s.file.WriteAt([]byte(log), s.size); err != nil {
		return nil
	}
	stored := &extent{s.file, s.size, len(log)}
	s.size += int64(len(log))
	return stored
}

func (e *extent) read() (string, error) {
	log := make([]byte, e.length)
	if _, err := e.file.ReadAt(log, e.offset); err != nil {
		return "", fmt.Errorf("reading a log back: %w", err)
	}
	return string(log), nil
}

func (s *spool) close() {
	if s.file == nil {
		return
	}
	_ = s.file.Close() // the contents are no longer needed
	if s.removeOnClose {
		_ = os.Remove(s.file.Name())
	}
	*s = spool{}
}
