package slurm

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/e2elit/e2elit/internal/base/files"
)

const exitRecordFormat = 1

// An exitRecord says how an attempt ended. It is kept in a file, because Slurm without accounting soon forgets that.
type exitRecord struct {
	Format int    `json:"format"`
	Status int    `json:"status"`
	Error  string `json:"error,omitempty"`
	// NoEvents says that the run made no event file, as when the filters leave no test.
	NoEvents bool `json:"no_events,omitempty"`
}

func (e *exitRecord) signalled() bool { return e.Status > 128 }

// Attempt runs on the node. It calls run with the path for its --events,
// and records the exit status and any set-up error.
func Attempt(stem string, run func(eventsFile string) (status int, err error)) (int, error) {
	status, err := run(stem + journalSuffix)
	_, statErr := os.Stat(stem + journalSuffix)
	record := exitRecord{Format: exitRecordFormat, Status: status, NoEvents: errors.Is(statErr, fs.ErrNotExist)}
	if err != nil {
		record.Error = err.Error()
	}
	return status, files.WriteAtomic(stem+exitSuffix, func(w io.Writer) error {
		return json.NewEncoder(w).Encode(record)
	})
}

// readExitRecord returns nil until the record can be read. A shared file system's errors may be temporary.
func readExitRecord(stem string) *exitRecord {
	var record exitRecord
	text, err := os.ReadFile(stem + exitSuffix)
	if err != nil || json.Unmarshal(text, &record) != nil {
		return nil
	}
	if record.Format != exitRecordFormat {
		return &exitRecord{Status: 2, Error: "its node has another version of e2elit"}
	}
	return &record
}
