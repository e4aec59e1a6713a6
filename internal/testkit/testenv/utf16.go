package testenv

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// UTF16 returns text as Windows saves it in UTF-16: with a byte order mark, and with CRLF line ends.
func UTF16(text string, order unicode.Endianness) string {
	encoder := unicode.UTF16(order, unicode.UseBOM).NewEncoder()
	encoded, _ := encoder.String(strings.ReplaceAll(text, "\n", "\r\n")) // it replaces what it cannot encode
	return encoded
}
