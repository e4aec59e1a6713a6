package history

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// tryLock opens a file that nobody else can open, and that the system deletes when it is closed.
func tryLock(dir string) (held *os.File, busy bool) {
	path := filepath.Join(dir, fileName+".lock")
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, false
	}
	handle, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
	if err != nil {
		// Access is denied while the last holder's file is being deleted.
		return nil, errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED)
	}
	return os.NewFile(uintptr(handle), path), false
}
