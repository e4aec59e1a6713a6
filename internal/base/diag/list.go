package diag

import (
	"fmt"
	"strings"
)

// ListSome lists the first few names, and counts the rest.
func ListSome(names []string) string {
	const shown = 10
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
