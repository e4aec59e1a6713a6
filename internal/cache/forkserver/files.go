package forkserver

// The files in the folder of a server, and in that of each request. c/gate.c has some of these names too.
// They are odd enough that no #include of a test finds one.
const (
	mainFile     = "e2elit-main.cpp"
	prefixFile   = "e2elit-prefix.h"
	startFile    = "e2elit-start.h" // includes the prefix, and then the gate
	gateFile     = "e2elit-gate.h"  // in the host pass, the integration header
	headerFile   = "e2elit-header.h"
	footerFile   = "e2elit-footer.h"
	embeddedFile = "e2elit-embedded"
	outputFile   = "e2elit-output"
	messageFile  = "e2elit-messages"
	readLog      = "e2elit-read"
)

// here names a file so that each forked compiler finds it in the folder of its own request.
func here(name string) string { return "/proc/self/cwd/" + name }

// mainFileSize is the size of the blank main file, and so the limit for a source.
// Clang maps a file only if its size is not a multiple of the page size.
const mainFileSize = 1<<20 + 1
