package files_test

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/e2elit/e2elit/internal/base/files"
	"github.com/e2elit/e2elit/internal/testkit/testenv"
)

func decode(t *rapid.T, data string) string {
	text, err := io.ReadAll(files.DecodeText(iotest.OneByteReader(strings.NewReader(data))))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestBytesThatAreNotUTF8PassUnchanged(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		data := "caf\xe9" + string(rapid.SliceOf(rapid.Byte()).Draw(t, "data"))
		for _, mark := range []string{"", "\uFEFF"} {
			if got := decode(t, mark+data); got != data {
				t.Fatalf("%q becomes %q", mark+data, got)
			}
		}
	})
}

func TestUTF16IsConverted(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a é€😀\n"))).Draw(t, "text")
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			if got := files.UnixLineEnds(decode(t, testenv.UTF16(text, order))); got != text {
				t.Fatalf("%q becomes %q", text, got)
			}
		}
	})
}
