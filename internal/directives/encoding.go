package directives

import (
	"bytes"
	"errors"
)

// A test is read as the bytes that the compiler and FileCheck get. In these forms, its directives would be missed.
var (
	errUTF16  = errors.New("is saved as UTF-16, which hides its directives; save it as UTF-8")
	errBareCR = errors.New("has lines that end in a bare CR, which joins them into one; " +
		"save it with LF or CRLF line ends")
	errJoinedByCR = errors.New("ends in a bare CR, which hides the next directive; " +
		"save the file with LF or CRLF line ends")
)

// checkEncoding returns an error for a test in UTF-16, and for one whose lines all end in a bare CR.
func checkEncoding(data []byte) error {
	hasMark := bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
	// This is in both byte orders, and also where PowerShell's >> has added UTF-16 to a file in UTF-8.
	hasWideRun := bytes.Contains(data, []byte("R\x00U\x00N\x00:"))
	switch {
	case hasWideRun || hasMark && !bytes.Contains(data, []byte(Run)):
		return errUTF16
	case !bytes.Contains(data, []byte("\n")) && bytes.Contains(bytes.TrimSpace(data), []byte("\r")):
		return errBareCR
	}
	return nil
}

// hidesDirective reports whether a directive's line goes on, after a bare CR, with another keyword.
func (p *Parser) hidesDirective(line SourceLine, data []byte) bool {
	if line.Keyword == "" {
		return false
	}
	_, afterCR, _ := bytes.Cut(data[line.TextStart:line.End], []byte("\r"))
	var hidden SourceLine
	p.findKeyword(&hidden, afterCR)
	return hidden.Keyword != ""
}
